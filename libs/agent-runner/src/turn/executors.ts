import { AppError } from '@quarterdeck/base';
import type { ClaimedRun } from '@quarterdeck/coordinator-protocol';
import { DEFAULT_PROFILE } from '../agents/profiles.js';
import type { AgentCommand, Executor } from '../executor.js';
import { proceduralExecutor } from '../procedural/procedural-executor.js';

/** Replacements for the runner's own executors, for a program that embeds it. */
export interface Executors {
  autonomous?: Executor;
  procedural?: Executor;
  /**
   * The options of a run that these executors act on. A run with any other gets a warning.
   * To support `sandbox` is to do all the work through `spawn`; without that, a sandboxed run is refused.
   */
  supports?: (RunOption | 'sandbox')[];
}

/** To support `limits` is to report usage through `progress`. */
type RunOption = 'model' | 'effort' | 'ask' | 'limits';

export interface Choice {
  executor: Executor;
  /** A resume demands the same profile. */
  profile: string;
  /** Name what the run asks for and its executor may ignore. */
  warnings: string[];
}

const IF_IGNORED: Record<RunOption, string> = {
  model: 'another model may have done the work',
  effort: 'the work may have been done at another effort',
  ask: 'the agent may act or give up without asking',
  limits: 'the session may spend more than max_cost_usd or max_tokens allows',
};

function optionsOf({ model, effort, ask, limits }: ClaimedRun): RunOption[] {
  const given = { model, effort, ask, limits: limits?.max_cost_usd ?? limits?.max_tokens };
  return (Object.keys(given) as RunOption[]).filter((option) => given[option]);
}

function ownChoice(
  run: ClaimedRun,
  executor: Executor,
  profile: string,
  { supports = [] }: Executors,
): Choice {
  const warnings = optionsOf(run)
    .filter((option) => !supports.includes(option))
    .map(
      (option) =>
        `This runner's own executor does not declare support for ${option}, so ${IF_IGNORED[option]}.`,
    );
  return { executor, profile, warnings };
}

/** A script neither asks nor spends tokens that we could count, and its ancestors' limits come with its run. */
function scriptChoice(run: ClaimedRun): Choice {
  const warnings = optionsOf(run)
    .filter((option) => option === 'model' || option === 'effort')
    .map((option) => `The blueprint runs a script, so ${option} has no effect.`);
  return { executor: proceduralExecutor, profile: DEFAULT_PROFILE, warnings };
}

export const typeOf = (run: ClaimedRun): 'autonomous' | 'procedural' =>
  (run.resolved_agent_blueprint?.type ?? run.demands?.executor_type) === 'procedural'
    ? 'procedural'
    : 'autonomous';

/** The profile that the run demands, else the one named like its blueprint, else the default. A script has none. */
export function agentOf(run: ClaimedRun, agents: AgentCommand[]): AgentCommand | undefined {
  if (typeOf(run) === 'procedural') return undefined;
  const named = (name: string | null | undefined): AgentCommand | undefined =>
    agents.find((agent) => agent.name === name);
  return named(run.demands?.executor_profile) ?? named(run.agent_name) ?? agents[0];
}

export function chooseExecutor(run: ClaimedRun, agents: AgentCommand[], own: Executors): Choice {
  if (typeOf(run) === 'procedural')
    return own.procedural ? ownChoice(run, own.procedural, DEFAULT_PROFILE, own) : scriptChoice(run);
  const agent = agentOf(run, agents);
  if (own.autonomous) return ownChoice(run, own.autonomous, agent?.name ?? DEFAULT_PROFILE, own);
  if (!agent)
    throw new AppError('not_configured', 'This runner has no agent.', {
      hint: 'Set AGENT_COMMAND or add a profile, and restart it.',
    });
  return {
    executor: async (turn) => (await import('../acp/index.js')).acpExecutor(agent)(turn),
    profile: agent.name,
    warnings: [],
  };
}
