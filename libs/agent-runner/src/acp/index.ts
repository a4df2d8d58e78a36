import type { AgentCommand, Executor } from '../executor.js';

/** Long enough for `npx` to fetch an agent, and for the agent to start its MCP servers. */
const START_LIMIT_MS = 120_000;

/** Runs each turn in a new process of an agent that speaks the Agent Client Protocol. */
export function acpExecutor(agent: AgentCommand, startLimitMs = START_LIMIT_MS): Executor {
  return async (turn) => (await import('./run-turn.js')).runTurn(agent, turn, startLimitMs);
}
