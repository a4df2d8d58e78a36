import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { ErrorCode, ListToolsResultSchema, McpError, type Tool } from '@modelcontextprotocol/sdk/types.js';
import {
  AppError,
  type Deadline,
  isDeeperThan,
  linkedController,
  MAX_MESSAGE_DEPTH,
  messageOf,
  packageInfo,
  type Redactor,
  type ServiceContext,
  systemCode,
  unlessAborted,
  withRetries,
} from '@quarterdeck/base';
import { Breaker } from '@quarterdeck/http';
import { SETTINGS } from '../settings.js';
import { ServerAccess } from './server-access.js';

export interface ServerSource {
  name: string;
  openTransport(): Transport;
  /** What to do when the server cannot be reached. */
  repair: string;
}

export interface Limits {
  signal: AbortSignal;
  /** No retry begins after this. */
  deadline: Deadline;
  /** The caller asks only every few seconds, so the breaker lets it through. */
  isPaced?: boolean;
}

/** The caller's signal ends a call, not the SDK's timer. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/**
 * A ping may take this many times MCP_SERVER_TIMEOUT, so that a busy machine is not taken for a frozen server.
 * @limit A server's silence to a ping during a long call, as a multiple of MCP_SERVER_TIMEOUT. It then counts as dead.
 */
const PING_PATIENCE = 3;

/** The connection to one MCP server. It is made when needed, so the next call after a death starts the server again. */
export class ServerConnection {
  readonly breaker: Breaker;
  /** Who may use the server, by what it announced at the latest connection. */
  access: ServerAccess;
  /** The tools that the server listed to the assistant itself, at the latest connection. */
  tools: Tool[] = [];
  private client: Promise<Client> | undefined;
  /** Why the last use failed. */
  private problem: string | undefined;
  /** Set while whoever runs the server says that it is down. */
  private outage: AppError | undefined;
  private isClosed = false;
  private readonly redactor: Redactor;
  private readonly timeoutMs: number;
  private readonly retryDelayMs: number;

  constructor(
    private readonly source: ServerSource,
    { settings, redactor }: ServiceContext,
  ) {
    this.redactor = redactor;
    this.access = new ServerAccess(source.name);
    this.breaker = new Breaker({
      threshold: settings.get(SETTINGS.serverFailureThreshold),
      recoveryMs: settings.get(SETTINGS.serverRecoveryMs),
      trials: 3,
    });
    this.timeoutMs = settings.get(SETTINGS.serverTimeoutMs);
    this.retryDelayMs = settings.get(SETTINGS.serverRetryDelayMs);
  }

  /** True during an outage and while the breaker is open. */
  get isLeftAlone(): boolean {
    return this.outage !== undefined || this.breaker.state === 'open';
  }

  /** Why the server cannot be reached, as far as is known. */
  get failure(): AppError | undefined {
    return this.problem === undefined ? this.outage : this.unavailable(this.problem);
  }

  /** Takes the word of whoever runs the server: why it is down or, with nothing, that it has started afresh. */
  setOutage(outage: AppError | undefined): void {
    this.outage = outage;
    this.breaker.failures = 0;
    this.problem = undefined;
    void this.client?.then((client) => client.close()).catch(() => undefined);
    this.client = undefined;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.client?.then((client) => client.close()).catch(() => undefined);
  }

  /** Does work on a connected client, with retries and the breaker. A change is tried again only if it was never sent. */
  async use<T>(
    work: (client: Client) => Promise<T>,
    isRead: boolean,
    { signal, deadline, isPaced }: Limits,
  ): Promise<T> {
    if (this.outage) throw this.outage;
    const judge = this.breaker.enter({ isPaced });
    if (!judge)
      throw this.unavailable(
        `it has failed several times in a row, and is left alone for ${this.breaker.waitSeconds} s`,
      );
    let wasSent = false;
    const attempt = async (): Promise<T> => {
      const connecting = this.connect();
      const client = await unlessAborted(connecting, signal);
      wasSent = true;
      return work(client).catch((error: unknown) => {
        wasSent = systemCode(error) !== 'ECONNREFUSED';
        // Over HTTP nothing else shows that the server has gone. Other calls under way are left to finish.
        if (!signal.aborted && this.client === connecting && !isStdio(client)) this.client = undefined;
        throw error;
      });
    };
    const retryError = (): boolean | number =>
      !this.isClosed && !this.outage && (isRead || !wasSent) && this.retryDelayMs;
    try {
      const result = await withRetries(attempt, {
        attempts: 3,
        initialDelayMs: this.retryDelayMs,
        maxDelayMs: 30_000,
        deadline,
        signal,
        retryError,
      });
      this.problem = undefined;
      judge('alive');
      return result;
    } catch (error) {
      judge(signal.aborted ? 'unknown' : 'outage');
      signal.throwIfAborted();
      // The model is told of this problem, whose text may quote the server's address.
      this.problem = this.redactor.mask(messageOf(error), { byShape: true, maxLength: 200 });
      if (isRead || !wasSent) throw this.unavailable(this.problem);
      throw new AppError(
        'unavailable',
        `The connection to ${this.source.name} broke. The change may or may not have been made.`,
        {
          hint: 'Read the current state before you send it again.',
          retryable: false,
        },
      );
    }
  }

  /** Sends one request. It ends with the signal, or when the server turns out to be frozen. */
  async send<T>(
    client: Client,
    signal: AbortSignal,
    request: (options: RequestOptions) => Promise<T>,
  ): Promise<T> {
    // The SDK never takes its listener off a signal, and would later cancel a call that has ended.
    const { controller, release } = linkedController(signal);
    const watch = setInterval(() => this.closeIfFrozen(client), this.timeoutMs);
    try {
      return await request({ signal: controller.signal, timeout: NO_TIMEOUT_MS });
    } finally {
      clearInterval(watch);
      release();
    }
  }

  /** A long call may be at work, but a server that ignores a ping would hold every call for good. */
  private closeIfFrozen(client: Client): void {
    client.ping({ timeout: this.timeoutMs * PING_PATIENCE }).catch((error: unknown) => {
      if (error instanceof McpError && error.code === Number(ErrorCode.RequestTimeout)) void client.close();
    });
  }

  private connect(): Promise<Client> {
    if (this.isClosed) return Promise.reject(new Error('the assistant is shutting down'));
    if (this.client) return this.client;
    const client = new Client({ name: 'quarterdeck-assistant', version: packageInfo().version });
    const forget = (): void => void (this.client === connecting && (this.client = undefined));
    const open = async (): Promise<Client> => {
      const options = { timeout: this.timeoutMs };
      await client.connect(this.source.openTransport(), options);
      const { tools } = await client.request({ method: 'tools/list' }, ListToolsResultSchema, options);
      if (isDeeperThan(MAX_MESSAGE_DEPTH, tools)) throw new Error('its list of tools is nested too deeply');
      this.tools = tools;
      this.access = new ServerAccess(this.source.name, client);
      return client;
    };
    const connecting = open().catch((error: unknown) => {
      forget();
      void client.close();
      throw error;
    });
    client.onclose = forget;
    return (this.client = connecting);
  }

  private unavailable(cause: string): AppError {
    if (this.outage) return this.outage;
    return new AppError('unavailable', `${this.source.name} cannot be reached: ${cause}.`, {
      hint: `${this.source.repair} It is tried again at the next call.`,
    });
  }
}

const isStdio = ({ transport }: Client): boolean => transport !== undefined && 'pid' in transport;
