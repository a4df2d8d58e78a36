import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import type { RequestOptions } from '@modelcontextprotocol/sdk/shared/protocol.js';
import {
  CallToolResultSchema,
  ReadResourceResultSchema,
  type Tool,
} from '@modelcontextprotocol/sdk/types.js';
import type { ServerStatus } from '@quarterdeck/assistant-wire';
import type { Principal } from '@quarterdeck/auth';
import type { AppError, ServiceContext } from '@quarterdeck/base';
import { type Reply, REQUEST_ID_META, type Restriction } from '@quarterdeck/mcp-core';
import { failedReply, notReading, problemWith, refusalIn, resourceReply, toReply } from './replies.js';
import { ServerAccess } from './server-access.js';
import { type Limits, ServerConnection, type ServerSource } from './server-connection.js';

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

export interface ToolServerOptions extends ServerSource {
  ownTools(): OwnTool[];
  /** Read-only mode and MCP_TOOLS, for a server that does not read our settings. */
  restriction?: Restriction;
}

type Send = (client: Client, _meta: Record<string, unknown>, options: RequestOptions) => Promise<Reply>;

const READING = { annotations: { readOnlyHint: true } };

/** One MCP server's tools and resources, as far as each user may use them. */
export class ToolServer {
  readonly name: string;
  readonly connection: ServerConnection;
  /** Counts the calls that may have changed something, so that earlier readings are not used again. */
  changeCount = 0;

  constructor(
    private readonly options: ToolServerOptions,
    context: ServiceContext,
  ) {
    this.name = options.name;
    this.connection = new ServerConnection(options, context);
  }

  get access(): ServerAccess {
    return this.connection.access;
  }

  get isUsable(): boolean {
    return this.tools.length > 0 && !this.connection.isLeftAlone;
  }

  private get tools(): Tool[] {
    return this.connection.tools.filter((tool) => !this.options.restriction?.refusalOf(tool));
  }

  toolsFor(principal: Principal): Tool[] {
    const own = this.options
      .ownTools()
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
    const { failure } = this.connection;
    if (!failure) return { ...listed, state: this.tools.length > 0 ? 'connected' : 'connecting' };
    return { ...listed, state: 'unavailable', problem: { message: failure.message, hint: failure.hint } };
  }

  /** Learns the server's tools, unless they are known. A failure shows in `status`. */
  async discover(options: Limits): Promise<void> {
    if (this.tools.length > 0 && !this.connection.failure) return;
    await this.connection.use(() => Promise.resolve(), true, options).catch(() => undefined);
  }

  /** Every failure is a reply, except an abort. */
  async call(name: string, args: Record<string, unknown>, options: CallOptions): Promise<Reply> {
    const { principal, onlyReads } = options;
    // Someone with no scope for this server must not learn of its state, or count against its breaker.
    const problem = this.access.missingScope(READING, principal) ?? problemWith(args);
    if (problem) return failedReply(problem);
    const own = this.options.ownTools().find(({ tool }) => tool.name === name);
    if (own) return onlyReads ? failedReply(notReading(name)) : own.call(args, options);
    const isRead = onlyReads === true || this.toolNamed(name).annotations?.readOnlyHint === true;
    const refusalOf = (access: ServerAccess): AppError | undefined => {
      const tool = this.toolNamed(name);
      const refusal = this.options.restriction?.refusalOf(tool) ?? access.refusalOf(tool, principal);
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

  setOutage(outage: AppError | undefined): void {
    this.changeCount++;
    this.connection.setOutage(outage);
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
      try {
        return await this.connection.send(client, options.signal, (limits) =>
          request.send(client, meta, limits),
        );
      } catch (error) {
        const refused = refusalIn(error);
        if (!refused || options.signal.aborted) throw error;
        return failedReply(refused);
      }
    };
    return this.connection.use(work, request.isRead, options).catch((error: unknown) => {
      options.signal.throwIfAborted();
      return failedReply(error as AppError);
    });
  }
}
