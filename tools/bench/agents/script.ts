/** What the benchmark asks of its agent, as the JSON of a prompt. */
export interface Script {
  steps: number;
  /** How much the agent says in each step. */
  bytes: number;
  /** Whether each step ends with a tool call, and so is a message of its own. */
  callsTool: boolean;
  /** Gets the time at which the agent ends its turn, in nanoseconds of the machine's monotonic clock. */
  endFile: string;
}

export const LAST_WORDS = 'That is all.';
