import { AppError, matchesGlob, unknownName } from '@quarterdeck/base';
import { failedRow, type ResultRow, resultRow, type ToolContext } from '@quarterdeck/mcp-core';
import type { Daemon } from '../hosts/daemon.js';
import type { Services } from '../services.js';
import type { GroupChange } from './groups.js';
import { groupsIn, isRejection, pendingChanges } from './read.js';
import { Recorder } from './recorder.js';
import { wayBack } from './way-back.js';

/** How far an apply has come. It is filled in step by step, so that a call out of time can still report. */
export interface ApplyReport {
  applied: GroupChange[];
  results: ResultRow[];
  /** Groups that differ from the files and have not been touched, chosen or not. */
  pending: string[];
  /** Whether a chosen group was left untouched. */
  isHalted: boolean;
  /** Why no copy or journal entry could be kept. */
  unrecorded?: string;
}

interface Run {
  daemon: Daemon;
  context: ToolContext<Services>;
  /** Unlike the call's, it ignores cancellation. */
  signal: AbortSignal;
  recorder: Recorder;
  report: ApplyReport;
  /** The group in hand. */
  current?: string;
}

export function applyChanges(
  daemon: Daemon,
  names: string[] | undefined,
  context: ToolContext<Services>,
): Promise<ApplyReport> {
  return reportOn(daemon, 'apply_config', context, async (run) => {
    const plan = await planFor(run, (known) => names?.flatMap((name) => groupsNamed(name, known)) ?? known);
    await applyPlan(run, plan);
  }).catch(async (error: unknown) => {
    if (!isRejection(error)) throw error;
    throw new AppError(error.code, error.message, { hint: error.hint + (await wayBack(daemon, context)) });
  });
}

/** Runs a change in its turn, and gives its report when it ends or the call's time is up. */
export async function reportOn(
  daemon: Daemon,
  tool: string,
  context: ToolContext<Services>,
  work: (run: Run) => Promise<void>,
): Promise<ApplyReport> {
  const report: ApplyReport = { applied: [], results: [], pending: [], isHalted: false };
  const recorder = new Recorder(daemon, tool, context);
  let run: Run | undefined;
  const isFinished = await recorder.run(async (signal) => {
    await work((run = { daemon, context, signal, recorder, report }));
    return true;
  });
  if (isFinished) return { ...report, unrecorded: recorder.problem };
  const current = run?.current;
  return {
    ...report,
    isHalted: report.isHalted || (!current && report.results.length === 0),
    results: [...report.results, ...(current ? [unfinishedRow(current)] : [])],
  };
}

/** The changes to the chosen groups, in order. It refuses if one of them has a protected process. */
export async function planFor(
  { daemon, context, signal, report }: Run,
  choose: (known: string[]) => string[],
): Promise<GroupChange[]> {
  const { changes, processes } = await pendingChanges(daemon, signal);
  const chosen = new Set(
    choose([...new Set([...groupsIn(changes), ...processes.map(({ group }) => group)])]),
  );
  // Removals come first, as a renamed program needs the port of its old self.
  const plan = (['removed', 'changed', 'added'] as const).flatMap((kind) =>
    changes[kind].filter((group) => chosen.has(group)).map((group) => ({ group, kind })),
  );
  context.services.protection.check(
    processes.filter((process) => plan.some(({ group }) => group === process.group)),
    'replace',
  );
  report.pending = groupsIn(changes);
  return plan;
}

/** Applies one group after another, and goes no further than the first that is not verified. */
export async function applyPlan(run: Run, plan: GroupChange[]): Promise<void> {
  const { context, signal, recorder, report } = run;
  recorder.expect(plan);
  for (const [index, change] of plan.entries()) {
    report.isHalted = true;
    if (context.signal.aborted || context.deadline.hasPassed || report.results.at(-1)?.success === false)
      break;
    report.isHalted = index < plan.length - 1;
    run.current = change.group;
    report.pending = report.pending.filter((group) => group !== change.group);
    context.progress({ message: `Applying ${change.group}`, done: index, total: plan.length });
    try {
      const swapped = await recorder.swap(change, signal);
      report.applied.push(change);
      report.results.push(await recorder.verify(change, swapped));
    } catch (error) {
      report.results.push(failedRow(change.group, error));
    }
    run.current = undefined;
  }
}

export function unfinishedRow(group: string): ResultRow {
  const message = `The change to group '${group}' is still under way and will finish. Call list_processes to see how it ends.`;
  return resultRow(group, message, 'warning');
}

export function groupsNamed(name: string, known: string[]): string[] {
  const group = name.replace(/:\*?$/, '');
  if (known.includes(group)) return [group];
  const matches = known.filter((candidate) => name === 'all' || matchesGlob(candidate, group));
  if (matches.length > 0) return matches;
  throw unknownName('group', name, known, 'A group is applied whole. reload_config names those that differ.');
}
