import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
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
import type { Principal } from '@quarterdeck/auth';
import {
  AppError,
  clip,
  type Deadline,
  isDeeperThan,
  linkedController,
  MAX_MESSAGE_DEPTH,
  MAX_VALUE_DEPTH,
  messageOf,
  nestedTooDeeply,
  packageInfo,
  type Redactor,
  type Settings,
  systemCode,
  unlessAborted,
  withRetries,
} from '@quarterdeck/base';
import { Breaker, MAX_REQUEST_BYTES, tooLarge } from '@quarterdeck/http';
import { type Envelope, failed, type Reply, REQUEST_ID_META, type Restriction } from '@quarterdeck/mcp-core';
import { SETTINGS } from '../settings.js';
import { ServerAccess } from './server-access.js';

export interface Limits {
  signal: AbortSignal;
  /** No retry begins after this. */
  deadline: Deadline;
}

export interface CallOptions extends Limits {
  principal: Principal;
  requestId: string;
  traceparent?: string;
}

/** The message that carries a call's arguments needs this much besides. */
const ENVELOPE_BYTES = 1024;
/** The caller's signal ends a call, not the SDK's timer. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;
/** A ping may take this many times MCP_SERVER_TIMEOUT, so that a busy machine is not taken for a frozen server. */
const PING_PATIENCE = 3;

export const failedReply = (error: AppError): Reply => ({
  envelope: { ...failed<Record<string, unknown>>(error), success: false },
  text: `Error (${error.code}): ${error.message}\nNext: ${error.hint}`,
});

/** Arguments that no server would take are refused here, where they cannot look like a broken connection. */
function problemWith(args: Record<string, unknown>): AppError | undefined {
  if (isDeeperThan(MAX_VALUE_DEPTH, args)) return nestedTooDeeply('An argument', MAX_VALUE_DEPTH);
  const size = Buffer.byteLength(JSON.stringify(args));
  return size + ENVELOPE_BYTES > MAX_REQUEST_BYTES ? tooLarge('The call') : undefined;
}

/** The error with which a working server refused a call. Undefined if the connection failed. */
function refusalIn(error: unknown): AppError | undefined {
  if (error instanceof StreamableHTTPError && error.code === 413)
    return new AppError('limit_exceeded', 'The server refused the call as too large.', {
      hint: 'Send less at a time.',
    });
  if (!(error instanceof McpError) || error.code === Number(ErrorCode.ConnectionClosed)) return undefined;
  return new AppError('invalid_input', error.message, { hint: "Check the tool's name and arguments." });
}

function toReply({ content, structuredContent, isError }: CallToolResult): Reply {
  if (isDeeperThan(MAX_MESSAGE_DEPTH, structuredContent))
    return failedReply(
      new AppError('upstream', `The tool's reply is nested more than ${MAX_MESSAGE_DEPTH} levels deep.`, {
        hint: 'The call was made. Read the current state before you send it again.',
      }),
    );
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
export class ToolServer {
  readonly breaker: Breaker;
  /** By the latest connection. */
  access: ServerAccess;
  /** The tools that the server listed to the assistant itself, at the latest connection. */
  private tools: Tool[] = [];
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
    return this.tools.length > 0 && this.breaker.state !== 'open';
  }

  toolsFor(principal: Principal): Tool[] {
    return this.tools.filter((tool) => !this.access.refusalOf(tool, principal));
  }

  missingScopeFor(tool: string, principal: Principal): AppError | undefined {
    return this.access.missingScope(this.toolNamed(tool), principal);
  }

  status(principal: Principal): ServerStatus {
    const { name, problem } = this;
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
  async call(
    name: string,
    args: Record<string, unknown>,
    { principal, requestId, traceparent, ...options }: CallOptions,
  ): Promise<Reply> {
    // Someone with no scope for this server must not learn of its state, or count against its breaker.
    const problem =
      this.access.missingScope({ annotations: { readOnlyHint: true } }, principal) ?? problemWith(args);
    if (problem) return failedReply(problem);
    const isRead = this.toolNamed(name).annotations?.readOnlyHint === true;
    const send = async (client: Client): Promise<Reply> => {
      // The server behind the address may have been replaced, so this connection's own word counts.
      const access = new ServerAccess(this.name, client);
      const tool = this.toolNamed(name);
      const refusal = this.restriction?.refusalOf(tool) ?? access.refusalOf(tool, principal);
      if (refusal) return failedReply(refusal);
      const params = {
        name,
        arguments: args,
        _meta: { [REQUEST_ID_META]: requestId, traceparent, ...access.metaFor(principal) },
      };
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
        const refused = refusalIn(error);
        if (!refused || options.signal.aborted) throw error;
        return failedReply(refused);
      } finally {
        clearInterval(watch);
        release();
      }
    };
    return this.guarded(send, isRead, options).catch((error: unknown) => {
      options.signal.throwIfAborted();
      return failedReply(error as AppError);
    });
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.client?.then((client) => client.close()).catch(() => undefined);
  }

  private toolNamed(name: string): Pick<Tool, 'name' | 'annotations'> {
    return this.tools.find((tool) => tool.name === name) ?? { name };
  }

  /** A change is tried again only if it was never sent. */
  private async guarded<T>(
    work: (client: Client) => Promise<T>,
    isRead: boolean,
    { signal, deadline }: Limits,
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
    return new AppError('unavailable', `${this.name} cannot be reached: ${cause}.`, {
      hint: `${this.repair} It is tried again at the next call.`,
    });
  }
}

const isStdio = ({ transport }: Client): boolean => transport !== undefined && 'pid' in transport;
