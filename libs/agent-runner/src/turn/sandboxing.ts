import { type ClaimedRun, SANDBOX_LEVEL } from '@quarterdeck/coordinator-protocol';
import type { CoordinatorApi } from '../coordinator/api.js';
import type { AgentCommand } from '../executor.js';
import type { ProcessGroups } from '../processes/process-groups.js';
import type { RunSandbox } from '../sandbox/run-sandbox.js';
import { noSandbox } from '../sandbox/unavailable.js';
import type { Worktrees } from '../worktrees/worktrees.js';
import { agentOf, type Executors, typeOf } from './executors.js';

interface Dependencies {
  api: CoordinatorApi;
  agents: AgentCommand[];
  executors: Executors;
  groups: ProcessGroups;
  worktrees: Worktrees;
  facadeUrl: string;
}

/** Undefined for a run without a sandbox. It rejects if the run must have one and cannot. */
export async function sandboxOf(
  run: ClaimedRun,
  project: string,
  { agents, executors, api, worktrees, groups, facadeUrl }: Dependencies,
  warn: (warnings: string[]) => void,
): Promise<RunSandbox | undefined> {
  const agent = agentOf(run, agents);
  const asked = [run.resolved_agent_blueprint?.sandbox, agent?.sandbox].flatMap((rules) => rules ?? []);
  if (asked.length === 0 && !run.sandbox?.own && !run.sandbox?.parent) return undefined;
  if (api.level < SANDBOX_LEVEL)
    throw noSandbox(
      "this coordinator would not pass it on to the session's children",
      `Use Quarterdeck's coordinator, at API level ${SANDBOX_LEVEL} or later.`,
    );
  if (executors[typeOf(run)] && !executors.supports?.includes('sandbox'))
    throw noSandbox(
      "this runner's own executor does not declare support for it",
      "Have it do all its work through `spawn`, and add 'sandbox' to `supports`.",
    );
  // Before the sandbox is recorded, since a session then keeps it.
  if (run.executor_session_id && !run.sandbox?.own)
    throw noSandbox(
      "this session began without one, and a sandbox hides the agent's earlier conversations",
      'Start a new session; with its branch as `base`, that has its commits. To go on with this one, remove `sandbox` again.',
    );
  const { RunSandbox } = await import('../sandbox/run-sandbox.js');
  const { hostname } = api.registration;
  return RunSandbox.settle(run, { asked, agent, project }, { worktrees, groups, hostname, facadeUrl, warn });
}
