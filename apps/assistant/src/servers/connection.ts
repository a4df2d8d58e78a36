import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import {
  type CallToolResult,
  CallToolResultSchema,
  ErrorCode,
  ListToolsResultSchema,
  McpError,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import type { ServerStatus } from '@quarterdeck/assistant-wire';
import {
  AppError,
  clip,
  type Deadline,
  linkedController,
  messageOf,
  packageInfo,
  type Redactor,
  type Settings,
  systemCode,
  unlessAborted,
  withRetries,
} from '@quarterdeck/base';
import type { Breaker } from '@quarterdeck/http';
import { type Envelope, failed, type Reply, REQUEST_ID_META, type Restriction } from '@quarterdeck/mcp-core';
import { breakerFrom } from '../breaker.js';
import { milliseconds } from '../settings.js';

export interface CallOptions {
  signal: AbortSignal;
  /** Epoch ms. No retry begins after it. */
  deadline: Deadline;
  requestId: string;
}

/** The caller's signal ends a call, not the SDK's timer. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** In multiples of MCP_SERVER_TIMEOUT: a busy machine must not be taken for a frozen server. */
const PING_PATIENCE = 3;

export const failure = (error: AppError): Reply => ({
  envelope: { ...failed<Record<string, unknown>>(error), success: false },
  text: `Error (${error.code}): ${error.message}\nNext: ${error.hint}`,
});

function toReply({ content, structuredContent, isError }: CallToolResult): Reply {
  const text = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
  if (typeof structuredContent?.success === 'boolean')
    return { envelope: structuredContent as unknown as Envelope, text };
  // A server that is not ours answers in prose.
  return {
    envelope: { success: !isError, status: isError ? 'error' : 'ok', message: clip(text, 3000) },
    text,
  };
}

/** One MCP server. It connects when needed, so the next call after a death starts it again. */
export class Connection {
  readonly breaker: Breaker;
  /** As of the latest connection. */
  tools: Tool[] = [];
  private client: Promise<Client> | undefined;
  private problem: string | undefined;
  private isClosed = false;
  private readonly timeoutMs: number;
  private readonly retryDelayMs: number;

  constructor(
    readonly name: string,
    private readonly openTransport: () => Transport,
    private readonly repair: string,
    settings: Settings,
    private readonly redactor: Redactor,
    /** For a server that does not read our settings. */
    private readonly restriction?: Restriction,
  ) {
    this.breaker = breakerFrom(settings, 'MCP');
    this.timeoutMs = milliseconds(settings, 'MCP_SERVER_TIMEOUT');
    this.retryDelayMs = milliseconds(settings, 'MCP_RETRY_DELAY');
  }

  get isUsable(): boolean {
    return this.tools.length > 0 && this.breaker.state !== 'open';
  }

  status(): ServerStatus {
    const { name, problem } = this;
    const tools = this.tools.map((tool) => tool.name);
    if (problem === undefined) return { name, state: tools.length > 0 ? 'connected' : 'connecting', tools };
    const { message, hint } = this.unavailable(problem);
    return { name, state: 'unavailable', tools, problem: { message, hint } };
  }

  /** Learns the server's tools, unless they are known. A failure shows in `status`. */
  async discover(options: Omit<CallOptions, 'requestId'>): Promise<void> {
    if (this.tools.length > 0 && this.problem === undefined) return;
    await this.guarded(() => Promise.resolve(), true, options).catch(() => undefined);
  }

  /** Every failure is a reply, except an abort. */
  async call(
    name: string,
    args: Record<string, unknown>,
    { requestId, ...options }: CallOptions,
  ): Promise<Reply> {
    const isRead = this.tools.find((tool) => tool.name === name)?.annotations?.readOnlyHint === true;
    const send = async (client: Client): Promise<Reply> => {
      const refusal = this.restriction?.refusalOf(this.tools.find((tool) => tool.name === name) ?? { name });
      if (refusal) return failure(refusal);
      const params = { name, arguments: args, _meta: { [REQUEST_ID_META]: requestId } };
      // The SDK never takes its listener off a signal, and would later cancel a call that has ended.
      const { controller, release } = linkedController(options.signal);
      const watch = setInterval(() => this.closeIfFrozen(client), this.timeoutMs);
      try {
        return toReply(
          await client.request({ method: 'tools/call', params }, CallToolResultSchema, {
            signal: controller.signal,
            timeout: NO_TIMEOUT_MS,
          }),
        );
      } catch (error) {
        if (
          !(error instanceof McpError) ||
          error.code === Number(ErrorCode.ConnectionClosed) ||
          options.signal.aborted
        )
          throw error;
        return failure(
          new AppError('invalid_input', error.message, { hint: "Check the tool's name and arguments." }),
        );
      } finally {
        clearInterval(watch);
        release();
      }
    };
    return this.guarded(send, isRead, options).catch((error: unknown) => {
      options.signal.throwIfAborted();
      return failure(error as AppError);
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.client?.then((client) => client.close()).catch(() => undefined);
  }

  /** A change is tried again only if it was never sent. */
  private async guarded<T>(
    work: (client: Client) => Promise<T>,
    isRead: boolean,
    { signal, deadline }: Omit<CallOptions, 'requestId'>,
  ): Promise<T> {
    const judge = this.breaker.enter();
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
    const retryError = (): boolean | number => !this.isClosed && (isRead || !wasSent) && this.retryDelayMs;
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
      // The model is told of it, and it may quote the server's address.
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
      this.tools = tools.filter((tool) => !this.restriction?.refusalOf(tool));
      return client;
    };
    const connecting = open().catch((error: unknown) => {
      forget();
      void client.close();
      throw error;
    });
    client.onclose = forget;
    // The SDK reports a reply that broke off, but would leave its call waiting.
    client.onerror = ({ message }) => void (message.startsWith('SSE stream disconnected') && client.close());
    return (this.client = connecting);
  }

  private unavailable(cause: string): AppError {
    return new AppError('unavailable', `${this.name} cannot be reached: ${cause}.`, {
      hint: `${this.repair} It is tried again at the next call.`,
    });
  }
}

const isStdio = ({ transport }: Client): boolean => transport !== undefined && 'pid' in transport;
