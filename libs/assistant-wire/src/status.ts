export interface ServerStatus {
  /** The bin's name, such as todo-mcp. */
  name: string;
  /** `admins_only` is what others are told of a server that cannot keep people apart. */
  state: 'connecting' | 'connected' | 'not_configured' | 'unavailable' | 'admins_only';
  /** The tools that the caller may use. A read-only server or caller lacks those that change anything. */
  tools: string[];
  /** What a person calls each tool, by its name. */
  tool_titles?: Record<string, string>;
  /** The arguments of each tool, so that a board offers only what the server takes. */
  tool_arguments?: Record<string, string[]>;
  problem?: { message: string; hint: string };
}

export interface Status {
  version: string;
  time_zone: string;
  max_input_length: number;
  model: { configured: boolean; name: string; escalation: string | null };
  user: { name: string; owner: string; scopes: string[]; can_chat: boolean };
  /** Set under `quarterdeck up --demo`. */
  is_demo?: boolean;
  /** Those that the caller has a scope for. */
  servers: ServerStatus[];
}
