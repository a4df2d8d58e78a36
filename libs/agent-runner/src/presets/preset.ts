import type { Environment } from '@quarterdeck/base';
import type { Permissions } from '@quarterdeck/coordinator-protocol';
import type { Action } from '../acp/permissions/action.js';
import type {
  AuthMethod,
  Elicitation,
  PromptResponse,
  Tokens,
  ToolCall,
  Update,
} from '../acp/wire/shapes.js';
import type { TurnContext } from '../executor.js';

/** What a preset may read to set its agent up for a turn. */
export interface Launch extends Pick<TurnContext, 'cwd' | 'mcpServers'> {
  /** All that the agent would get without the preset. */
  env: Environment;
  permissions: Permissions;
  /** Whether somebody answers the agent's questions. */
  mayAsk: boolean;
  costLeftUsd?: number;
}

/** What makes an agent ask us, and use only the blueprint's MCP servers. */
export interface SetUp {
  env?: Record<string, string>;
  /** The `_meta` of the request that begins or resumes a conversation. */
  sessionMeta?: Record<string, unknown>;
  /** Other names for those of the blueprint's MCP servers that it cannot be given under their own. */
  serverAliases?: Map<string, string>;
  /** What could not be arranged. */
  warnings?: string[];
}

/** How an agent's use of the protocol differs from the plain one. */
export interface Dialect {
  /** The method for `authenticate`, once the agent has said that it is not signed in. */
  signInMethod?(offered: AuthMethod[], env: Environment): string | undefined;
  /** The modes in which it asks, the best first. */
  modes?: string[];
  /** What a tool call would do, where the plain fields do not say. `servers` are the names that it was given. */
  actionOf?(call: ToolCall, servers: string[]): Action | undefined;
  /** True if it asks before every command except those that it knows to only read. */
  runsReadersUnasked?: boolean;
  /** Whether the turn has failed although it will end normally. The agent's last message is then the cause. */
  signalsFailure?(update: Update): boolean;
  /** Whether it asks this without waiting, so that its turn may end before the answer. */
  asksMeanwhile?(form: Elicitation): boolean;
  /** Whether the message so far is void, and begins again with this chunk. */
  restartsMessage?(chunk: Update): boolean;
  /** What it was kept from doing, where only its last output says so. */
  denialsIn?(lastLines: string[], servers: string[]): string[];
  /** A prompt's tokens, where the response has truer ones than its `usage`. */
  tokensOf?(response: PromptResponse): Tokens | undefined;
  /** When it tells what it has used. Limits are held as closely as that allows. */
  usage?: {
    cost?: 'never' | 'after_turn';
    tokens?: 'last_request';
    /** True if `inputTokens` holds the cached ones already. */
    inputIncludesCache?: boolean;
  };
}

/** A folder in the user's home whose files a sandboxed agent gets copies of. */
export interface StateFolder {
  folder: string;
  /** Moves it, to this variable's value and the path `below` that. */
  variable?: string;
  below?: string;
  files: string[];
  /** Where these files list the user's own MCP servers, which are left out. */
  serversKey?: string;
  /** Settings that the copy has in any case. It is then made even if the user has no such file. */
  overrides?: Record<string, unknown>;
  /** Makes the copy read-only, with these empty files that the agent would fail to create. */
  readOnlyWith?: string[];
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
  /** The hosts of its model and its login, which a sandbox allows. */
  hosts: string[];
  /** If this variable has an address, that takes their place. */
  addressVariable?: string;
  /** Its login and its settings. */
  state: StateFolder[];
  /** It runs its commands under a bubblewrap of its own, which must work inside ours. */
  nestsSandbox?: boolean;
  setUp?(launch: Launch): SetUp;
  /** For an agent that opens a session without a login, and fails only at its first prompt. */
  hasLogin?(env: Environment): boolean;
}
