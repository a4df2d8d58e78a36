import { AppError } from '@quarterdeck/base';
import type { Dependencies } from '../dependencies.js';
import { runnerNotFound } from '../errors.js';
import { isStale, type KnownRunner, loadRunners } from '../runners/known-runners.js';
import { makesWorktrees } from '../runs/needs.js';
import { hasWorktree, type Subject } from './subjects.js';

const JOB_LEVEL = 3;

export const doesJobs = ({ registration }: KnownRunner): boolean =>
  makesWorktrees(registration) && (registration.api_level ?? 1) >= JOB_LEVEL;

/** The runner that has the sessions' files, or the one that the caller named. */
export async function chooseRunner(
  deps: Dependencies,
  subjects: Subject[],
  namedId: string | undefined,
): Promise<KnownRunner> {
  const runners = (await loadRunners(deps.store.db)).sort((a, b) => b.last_seen_at - a.last_seen_at);
  if (namedId !== undefined) {
    const named = runners.find(({ runner_id }) => runner_id === namedId);
    if (!named) throw runnerNotFound();
    return firstFit(deps, [named], named.registration.hostname);
  }
  const placed = subjects.filter(hasWorktree);
  // A local coordinator has one machine, whatever that was called when a session ran.
  const machine = deps.isLocal ? undefined : machineOf(placed, runners);
  const there = runners.filter(
    ({ registration }) => machine === undefined || registration.hostname === machine,
  );
  // The local runner's id may have changed too, so there the one that was heard last comes first.
  const last = deps.isLocal
    ? []
    : there.filter((runner) => placed.some((each) => each.runner_id === runner.runner_id));
  return firstFit(deps, [...last, ...there], machine);
}

/** Undefined if none of the sessions has files anywhere. */
function machineOf(sessions: Subject[], runners: KnownRunner[]): string | undefined {
  const idsByMachine = new Map<string, string[]>();
  for (const session of sessions) {
    const machine = session.hostname ?? machineOfUnbound(session, runners);
    idsByMachine.set(machine, [...(idsByMachine.get(machine) ?? []), session.session_id]);
  }
  if (idsByMachine.size <= 1) return [...idsByMachine.keys()][0];
  const places = [...idsByMachine].map(([machine, ids]) => `${ids.join(', ')} on ${machine}`);
  throw new AppError('invalid_input', `The worktrees are on different machines: ${places.join('; ')}.`, {
    hint: "Merge each machine's sessions in a call of their own.",
    reason: 'several_machines',
  });
}

/** An older runner named its machine only once an agent had begun, and so never for a script. */
function machineOfUnbound({ session_id, runner_id }: Subject, runners: KnownRunner[]): string {
  const last = runners.filter((runner) => runner.runner_id === runner_id);
  const machines = new Set(
    (last.length > 0 ? last : runners).map(({ registration }) => registration.hostname),
  );
  const [only] = machines;
  if (only !== undefined && machines.size === 1) return only;
  throw new AppError(
    'unavailable',
    `The runner that has the worktree of session ${session_id} is not online.`,
    {
      hint: 'Start `orchestrator-mcp runner` again on its machine, in the folder that it ran in, and call again.',
      reason: 'runner_away',
    },
  );
}

function firstFit(deps: Dependencies, candidates: KnownRunner[], machine: string | undefined): KnownRunner {
  // A runner in this process has been silent only because the machine slept.
  const online = candidates.filter(
    (runner) => !runner.leaving && (deps.isLocal || !isStale(deps.limits, runner)),
  );
  const fit = online.find(doesJobs);
  if (fit) return fit;
  const [tooOld] = online;
  if (tooOld && !candidates.some(doesJobs)) {
    throw new AppError(
      'not_configured',
      `The runner on ${tooOld.registration.hostname} cannot review, merge, publish or discard, which need API level ${JOB_LEVEL}.`,
      {
        hint: 'Upgrade Quarterdeck there, restart `orchestrator-mcp runner`, and call again.',
        reason: 'runner_too_old',
      },
    );
  }
  throw new AppError(
    'unavailable',
    machine === undefined
      ? 'No runner is online.'
      : `No runner is online on ${machine}, where the files are.`,
    {
      hint: `Nothing was done. Start \`orchestrator-mcp runner\`${machine === undefined ? '' : ` on ${machine}`}, and call again.`,
      reason: 'runner_away',
    },
  );
}
