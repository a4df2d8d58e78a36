import type * as acp from '@agentclientprotocol/sdk/unstable';
import type { Permissions } from '@quarterdeck/coordinator-protocol';
import type { Action } from '../acp/permissions/action.js';
import type { TurnContext } from '../executor.js';

export type Environment = Readonly<Record<string, string | undefined>>;

/** What a preset may read to set its agent up for a turn. */
export interface Launch extends Pick<TurnContext, 'cwd' | 'mcpServers'> {
  /** All that the agent would get without the preset. */
  env: Environment;
  permissions: Permissions;
  /** Whether somebody answers the agent's questions. */
  mayAsk: boolean;
}

/** How an agent's use of the protocol differs from the plain one. */
export interface Dialect {
  /** What makes the agent ask us and use only our MCP servers, and warnings about what cannot be arranged. */
  launch?(launch: Launch): { args?: string[]; env?: Record<string, string>; warnings?: string[] };
  /** The `_meta` of the request that begins or resumes a conversation. */
  sessionMeta?(launch: Launch): Record<string, unknown>;
  /** The method for `authenticate`, once the agent has said that it is not signed in. */
  signInMethod?(offered: acp.AuthMethod[], env: Environment): string | undefined;
  /** The modes in which it asks, the best first. */
  modes?(permissions: Permissions): string[];
  /** The name under which it is given one of the blueprint's MCP servers. */
  serverAlias?(name: string): string;
  /** What a tool call would do, where the plain fields do not say. `servers` are the names that it was given. */
  actionOf?(call: acp.ToolCallUpdate, servers: string[]): Action | undefined;
  /** Whether the turn has failed although it will end normally. The agent's next message is then the cause. */
  signalsFailure?(update: acp.SessionUpdate): boolean;
  /** Whether the message so far is void, and begins again with this chunk. */
  restartsMessage?(chunk: acp.ContentChunk): boolean;
  /** A request of its own that adds a message to the turn under way, if the agent announced one. */
  steering?(
    initialized: acp.InitializeResponse,
    sessionId: string,
    text: string,
  ): { method: string; params: Record<string, unknown> } | undefined;
  /** What it was kept from doing, where only its last output says so. */
  denialsIn?(lastLines: string[], servers: string[]): string[];
  usage?: {
    /** False if it never reports a cost. */
    reportsCost?: boolean;
    /** True if `inputTokens` holds the cached ones already. */
    inputIncludesCache?: boolean;
    /** True if a turn's `usage` covers only its last request to the model. */
    lastRequestOnly?: boolean;
  };
}

/** All that is particular to one agent. */
export interface Preset extends Dialect {
  /** What a user writes. */
  name: string;
  title: string;
  command: [string, ...string[]];
  /** The command that installs it. */
  install: string;
  /** The command that signs in without a key. */
  logIn: string;
  /** Variables of which any one signs it in, the usual one first. */
  keys: string[];
  /** Its other variables, passed on like the keys, also from `.env`. */
  variables: string[];
  /** Matches the name of its program or package in a command, and the name that it gives at `initialize`. */
  pattern: RegExp;
}
