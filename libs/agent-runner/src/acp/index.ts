import type { AgentCommand, Executor } from '../executor.js';

/**
 * Long enough for `npx` to fetch an agent, and for the agent to start its MCP servers.
 * @limit The time for an agent to open its conversation. Then the turn fails.
 */
const START_LIMIT_MS = 120_000;

/** Runs each turn in a new process of an agent that speaks the Agent Client Protocol. */
export function acpExecutor(agent: AgentCommand, startLimitMs = START_LIMIT_MS): Executor {
  return async (turn) => (await import('./run-turn.js')).runTurn(agent, turn, startLimitMs);
}
