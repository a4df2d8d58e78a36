import { matchesGlob, unknownName } from '@quarterdeck/base';
import { failedRow, type ResultRow, resultRow, type ToolContext } from '@quarterdeck/mcp-core';
import type { Daemon } from '../hosts/daemon.js';
import type { Services } from '../services.js';
import { type GroupChange, swapGroup, verifyGroup } from './groups.js';
import { groupsIn, reread } from './read.js';

/** How far an apply has come. It is filled in step by step, so that a call out of time can still report. */
interface ApplyReport {
  applied: GroupChange[];
  results: ResultRow[];
  /** Groups that differ from the files and have not been touched, chosen or not. */
  pending: string[];
  /** Whether a chosen group was left untouched. */
  isHalted: boolean;
}

/** Applies one group after another, and goes no further than the first that is not verified. */
export async function applyChanges(
  daemon: Daemon,
  names: string[] | undefined,
  context: ToolContext<Services>,
): Promise<ApplyReport> {
  const { services, deadline, progress } = context;
  const report: ApplyReport = { applied: [], results: [], pending: [], isHalted: false };
  let current: string | undefined;
  const isFinished = await services.configQueue.run(daemon, context, async (signal) => {
    const changes = await reread(daemon, signal);
    const processes = await daemon.supervisor.listProcesses(signal);
    const known = [...new Set([...groupsIn(changes), ...processes.map(({ group }) => group)])];
    const chosen = new Set(names ? names.flatMap((name) => groupsNamed(name, known)) : known);
    // Removals come first, as a renamed program needs the port of its old self.
    const plan = (['removed', 'changed', 'added'] as const).flatMap((kind) =>
      changes[kind].filter((group) => chosen.has(group)).map((group) => ({ group, kind })),
    );
    services.protection.check(
      processes.filter((process) => plan.some(({ group }) => group === process.group)),
      'replace',
    );
    report.pending = groupsIn(changes);
    for (const [index, change] of plan.entries()) {
      report.isHalted = true;
      if (context.signal.aborted || deadline.hasPassed || report.results.at(-1)?.success === false) break;
      report.isHalted = index < plan.length - 1;
      current = change.group;
      report.pending = report.pending.filter((group) => group !== change.group);
      progress({ message: `Applying ${change.group}`, done: index, total: plan.length });
      try {
        const wereRunning = await swapGroup(daemon, change, signal);
        report.applied.push(change);
        report.results.push(await verifyGroup(daemon, change, wereRunning, context));
      } catch (error) {
        report.results.push(failedRow(change.group, error));
      }
      current = undefined;
    }
    return true;
  });
  if (isFinished) return report;
  return {
    ...report,
    isHalted: report.isHalted || !current,
    results: [...report.results, ...(current ? [unfinishedRow(current)] : [])],
  };
}

export function unfinishedRow(group: string): ResultRow {
  const message = `The change to group '${group}' is still under way and will finish. Call list_processes to see how it ends.`;
  return resultRow(group, message, 'warning');
}

function groupsNamed(name: string, known: string[]): string[] {
  const group = name.replace(/:\*?$/, '');
  if (known.includes(group)) return [group];
  const matches = known.filter((candidate) => name === 'all' || matchesGlob(candidate, group));
  if (matches.length > 0) return matches;
  throw unknownName('group', name, known, 'A group is applied whole. reload_config names those that differ.');
}
