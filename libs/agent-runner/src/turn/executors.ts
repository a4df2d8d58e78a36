import { AppError } from '@quarterdeck/base';
import type { ClaimedRun } from '@quarterdeck/coordinator-protocol';
import { DEFAULT_PROFILE } from '../agents/profiles.js';
import type { AgentCommand, Executor } from '../executor.js';
import { proceduralExecutor } from '../procedural/procedural-executor.js';

/** Replacements for the runner's own executors, for a program that embeds it. */
export interface Executors {
  autonomous?: Executor;
  procedural?: Executor;
}

export interface Choice {
  executor: Executor;
  /** A resume demands the same profile. */
  profile: string;
}

/** The profile that the run demands, else the one named like its blueprint, else the default. */
export function chooseExecutor(run: ClaimedRun, agents: AgentCommand[], own: Executors): Choice {
  const type = run.resolved_agent_blueprint?.type ?? run.demands?.executor_type;
  if (type === 'procedural')
    return { executor: own.procedural ?? proceduralExecutor, profile: DEFAULT_PROFILE };
  const named = (name: string | null | undefined): AgentCommand | undefined =>
    agents.find((agent) => agent.name === name);
  const agent = named(run.demands?.executor_profile) ?? named(run.agent_name) ?? agents[0];
  if (own.autonomous) return { executor: own.autonomous, profile: agent?.name ?? DEFAULT_PROFILE };
  if (!agent)
    throw new AppError('not_configured', 'This runner has no agent.', {
      hint: 'Set AGENT_COMMAND or add a profile, and restart it.',
    });
  return {
    executor: async (turn) => (await import('../acp/index.js')).acpExecutor(agent)(turn),
    profile: agent.name,
  };
}
