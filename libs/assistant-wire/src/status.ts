export interface ServerStatus {
  /** The bin's name, such as todo-mcp. */
  name: string;
  state: 'connecting' | 'connected' | 'not_configured' | 'unavailable';
  /** The names of its tools. A read-only server lacks those that change anything. */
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
  servers: ServerStatus[];
}
