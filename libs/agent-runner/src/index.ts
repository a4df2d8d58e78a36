export { checkAgents } from './agents/check-agents.js';
export { accountVariables } from './agents/credentials.js';
export type { Executor, TurnOutcome } from './executor.js';
export { endLeftovers } from './processes/slot.js';
export { type FacadeOptions, type RunnerOptions, type RunningRunner, startRunner } from './runner.js';
export { checkSandbox } from './sandbox/check-sandbox.js';
export { RUNNER_SETTINGS } from './settings.js';
export { repairWorktreeRecord } from './worktrees/masked-records.js';
export { setTrust, trustedRepositories } from './worktrees/trust.js';
