import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  ReadResourceResultSchema,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import type { ServerStatus } from '@quarterdeck/assistant-wire';
import type { Principal } from '@quarterdeck/auth';
import {
  AppError,
  type Deadline,
  isDeeperThan,
  linkedController,
  MAX_MESSAGE_DEPTH,
  messageOf,
  packageInfo,
  type Redactor,
  type Settings,
  systemCode,
  unlessAborted,
  withRetries,
} from '@quarterdeck/base';
import { Breaker } from '@quarterdeck/http';
import { type Reply, REQUEST_ID_META, type Restriction } from '@quarterdeck/mcp-core';
import { SETTINGS } from '../settings.js';
import { failedReply, notReading, problemWith, refusalIn, resourceReply, toReply } from './replies.js';
import { ServerAccess } from './server-access.js';

export interface Limits {
  signal: AbortSignal;
  /** No retry begins after this. */
  deadline: Deadline;
  /** The caller asks only every few seconds, so the breaker lets it through. */
  isPaced?: boolean;
}

export interface CallOptions extends Limits {
  principal: Principal;
  requestId: string;
  traceparent?: string;
  /** Refuses a tool that is not marked read-only. */
  onlyReads?: boolean;
}

/** A tool of the assistant's own, which is listed among a server's and works through real ones. */
export interface OwnTool {
  server: string;
  tool: Tool;
  isOffered(principal: Principal): boolean;
  call(args: Record<string, unknown>, options: CallOptions): Promise<Reply>;
}

type Send = (client: Client, _meta: Record<string, unknown>, options: RequestOptions) => Promise<Reply>;

const READING = { annotations: { readOnlyHint: true } };
/** The caller's signal ends a call, not the SDK's timer. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** A ping may take this many times MCP_SERVER_TIMEOUT, so that a busy machine is not taken for a frozen server. */
const PING_PATIENCE = 3;

/** One MCP server. It connects when needed, so the next call after a death starts it again. */
export class ToolServer {
  readonly breaker: Breaker;
  /** By the latest connection. */
  access: ServerAccess;
  /** Counts the calls that may have changed something, so that earlier readings are not used again. */
  changeCount = 0;
  ownTools = (): OwnTool[] => [];
  /** The tools that the server listed to the assistant itself, at the latest connection. */
  private tools: Tool[] = [];
  private client: Promise<Client> | undefined;
  private problem: string | undefined;
  /** Set while whoever runs the server says that it is down. */
  private outage: AppError | undefined;
  private isClosed = false;
  private readonly timeoutMs: number;
  private readonly retryDelayMs: number;

  constructor(
    readonly name: string,
    private readonly openTransport: () => Transport,
    private readonly repair: string,
    settings: Settings,
    private readonly redactor: Redactor,
    /** Read-only mode and MCP_TOOLS, for a server that does not read our settings. */
    private readonly restriction?: Restriction,
  ) {
    this.access = new ServerAccess(name);
    this.breaker = new Breaker({
      threshold: settings.get(SETTINGS.serverFailureThreshold),
      recoveryMs: settings.get(SETTINGS.serverRecoveryMs),
      trials: 3,
    });
    this.timeoutMs = settings.get(SETTINGS.serverTimeoutMs);
    this.retryDelayMs = settings.get(SETTINGS.serverRetryDelayMs);
  }

  get isUsable(): boolean {
    return this.tools.length > 0 && !this.outage && this.breaker.state !== 'open';
  }

  toolsFor(principal: Principal): Tool[] {
    const own = this.ownTools()
      .filter((each) => each.isOffered(principal))
      .map(({ tool }) => tool);
    return [...this.tools, ...own].filter((tool) => !this.access.refusalOf(tool, principal));
  }

  /** One of the server's real tools, if the user may call it. */
  toolFor(name: string, principal: Principal): Tool | undefined {
    return this.tools.find((tool) => tool.name === name && !this.access.refusalOf(tool, principal));
  }

  missingScopeFor(tool: string, principal: Principal): AppError | undefined {
    return this.access.missingScope(this.toolNamed(tool), principal);
  }

  status(principal: Principal): ServerStatus {
    const { name } = this;
    const problem = this.outage?.message ?? this.problem;
    const barred = this.access.adminsOnly(principal);
    if (barred)
      return {
        name,
        state: 'admins_only',
        tools: [],
        problem: { message: barred.message, hint: barred.hint },
      };
    const allowed = this.toolsFor(principal);
    const tools = allowed.map((tool) => tool.name);
    const tool_titles = Object.fromEntries(allowed.map((tool) => [tool.name, tool.title ?? tool.name]));
    const tool_arguments = Object.fromEntries(
      allowed.map((tool) => [tool.name, Object.keys(tool.inputSchema.properties ?? {})]),
    );
    const listed = { name, tools, tool_titles, tool_arguments };
    if (problem === undefined)
      return { ...listed, state: this.tools.length > 0 ? 'connected' : 'connecting' };
    const { message, hint } = this.unavailable(problem);
    return { ...listed, state: 'unavailable', problem: { message, hint } };
  }

  /** Learns the server's tools, unless they are known. A failure shows in `status`. */
  async discover(options: Limits): Promise<void> {
    if (this.tools.length > 0 && this.problem === undefined) return;
    await this.guarded(() => Promise.resolve(), true, options).catch(() => undefined);
  }

  /** Every failure is a reply, except an abort. */
  async call(name: string, args: Record<string, unknown>, options: CallOptions): Promise<Reply> {
    const { principal, onlyReads } = options;
    // Someone with no scope for this server must not learn of its state, or count against its breaker.
    const problem = this.access.missingScope(READING, principal) ?? problemWith(args);
    if (problem) return failedReply(problem);
    const own = this.ownTools().find(({ tool }) => tool.name === name);
    if (own) return onlyReads ? failedReply(notReading(name)) : own.call(args, options);
    const isRead = onlyReads === true || this.toolNamed(name).annotations?.readOnlyHint === true;
    const refusalOf = (access: ServerAccess): AppError | undefined => {
      const tool = this.toolNamed(name);
      const refusal = this.restriction?.refusalOf(tool) ?? access.refusalOf(tool, principal);
      return refusal ?? (onlyReads && !tool.annotations?.readOnlyHint ? notReading(name) : undefined);
    };
    const send: Send = (client, _meta, limits) =>
      client
        .request(
          { method: 'tools/call', params: { name, arguments: args, _meta } },
          CallToolResultSchema,
          limits,
        )
        .then(toReply);
    return this.exchange({ send, refusalOf, isRead }, options).finally(() => isRead || this.changeCount++);
  }

  /** The same for a resource that holds JSON. */
  async read(uri: string, options: CallOptions): Promise<Reply> {
    const problem = this.access.missingScope(READING, options.principal);
    if (problem) return failedReply(problem);
    const send: Send = (client, _meta, limits) =>
      client
        .request({ method: 'resources/read', params: { uri, _meta } }, ReadResourceResultSchema, limits)
        .then(resourceReply);
    const refusalOf = (access: ServerAccess): AppError | undefined =>
      access.refusalOf(READING, options.principal);
    return this.exchange({ send, refusalOf, isRead: true }, options);
  }

  /** Takes the word of whoever runs the server: why it is down or, with nothing, that it has started afresh. */
  setOutage(outage: AppError | undefined): void {
    this.outage = outage;
    this.changeCount++;
    this.breaker.failures = 0;
    this.problem = undefined;
    void this.client?.then((client) => client.close()).catch(() => undefined);
    this.client = undefined;
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.client?.then((client) => client.close()).catch(() => undefined);
  }

  private toolNamed(name: string): Pick<Tool, 'name' | 'annotations'> {
    return this.tools.find((tool) => tool.name === name) ?? { name };
  }

  private exchange(
    request: { send: Send; refusalOf: (access: ServerAccess) => AppError | undefined; isRead: boolean },
    { principal, requestId, traceparent, ...options }: CallOptions,
  ): Promise<Reply> {
    const work = async (client: Client): Promise<Reply> => {
      // The server behind the address may have been replaced, so this connection's own word counts.
      const access = new ServerAccess(this.name, client);
      const refusal = request.refusalOf(access);
      if (refusal) return failedReply(refusal);
      const meta = { [REQUEST_ID_META]: requestId, traceparent, ...access.metaFor(principal) };
      // The SDK never takes its listener off a signal, and would later cancel a call that has ended.
      const { controller, release } = linkedController(options.signal);
      const watch = setInterval(() => this.closeIfFrozen(client), this.timeoutMs);
      try {
        return await request.send(client, meta, { signal: controller.signal, timeout: NO_TIMEOUT_MS });
      } catch (error) {
        const refused = refusalIn(error);
        if (!refused || options.signal.aborted) throw error;
        return failedReply(refused);
      } finally {
        clearInterval(watch);
        release();
      }
    };
    return this.guarded(work, request.isRead, options).catch((error: unknown) => {
      options.signal.throwIfAborted();
      return failedReply(error as AppError);
    });
  }

  /** A change is tried again only if it was never sent. */
  private async guarded<T>(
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
        `The connection to ${this.name} broke. The change may or may not have been made.`,
        {
          hint: 'Read the current state before you send it again.',
          retryable: false,
        },
      );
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
      await client.connect(this.openTransport(), options);
      const { tools } = await client.request({ method: 'tools/list' }, ListToolsResultSchema, options);
      if (isDeeperThan(MAX_MESSAGE_DEPTH, tools)) throw new Error('its list of tools is nested too deeply');
      this.tools = tools.filter((tool) => !this.restriction?.refusalOf(tool));
      this.access = new ServerAccess(this.name, client);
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
    return new AppError('unavailable', `${this.name} cannot be reached: ${cause}.`, {
      hint: `${this.repair} It is tried again at the next call.`,
    });
  }
}

const isStdio = ({ transport }: Client): boolean => transport !== undefined && 'pid' in transport;
