import type { Redactor } from '@quarterdeck/base';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import pLimit from 'p-limit';
import type { Daemon } from '../hosts/daemon.js';
import { resolveName } from '../hosts/names.js';
import { type Clock, clockOf } from '../time/clock.js';
import { type Facts, gatherFacts } from './facts.js';
import { mayFlap, WINDOW_SECONDS } from './flapping.js';
import { isUnhealthy } from './health.js';
import { downSince, isFailing } from './outages.js';
import { type Output, readOutput } from './output.js';
import { judge, type Verdict } from './verdict.js';

/** All that was found out about one process. */
export interface Finding {
  daemon: Daemon;
  facts: Facts;
  output: Output;
  verdict: Verdict;
  isTroubled: boolean;
  /** Epoch seconds since which it has been failing. Nothing dates a hang. */
  since?: number;
}

interface Examination {
  findings: Finding[];
  /** Those that crashed lately and came up again. */
  recovered: string[];
  unprobedCount: number;
}

const NO_OUTPUT: Output = { lines: [] };

/** Examines what `name` means; with no name, all that are in trouble. */
export async function examine(
  daemon: Daemon,
  name: string | undefined,
  signal: AbortSignal,
): Promise<Examination> {
  const { supervisor, redactor } = daemon;
  const named = name === undefined ? undefined : await resolveName(supervisor, name, signal);
  const all = await supervisor.listProcesses(signal);
  const probed = await daemon.probes.assign(all, signal);
  const isSuspect = (process: ProcessInfo): boolean =>
    isUnhealthy(process) || mayFlap(process) || process.state === 'STARTING' || probed.has(process.name);
  const subjects = named ?? all.filter(isSuspect);
  const [logged, probes, clock] = await Promise.all([
    gatherFacts(supervisor, subjects, all, signal),
    daemon.probes.run(subjects, signal),
    clockOf(daemon, all, signal),
  ]);
  const judged = logged
    .map((entry) => ({ ...entry, probe: probes.get(entry.process.name) }))
    .map((facts) => ({ facts, isTroubled: isTroubled(facts, redactor) }));
  const findings = await pLimit(4).map(
    judged.filter((entry) => named ?? entry.isTroubled),
    async (entry): Promise<Finding> => {
      const { facts } = entry;
      const output = await outputOf(daemon, facts, clock, signal);
      const since = isFailing(facts) ? downSince(facts) : undefined;
      return { ...entry, daemon, output, verdict: judge(facts, output, redactor), since };
    },
  );
  const hasCrashedLately = ({ history }: Facts): boolean =>
    history.events.some(({ isCrash, age }) => isCrash && age < WINDOW_SECONDS);
  return {
    findings,
    recovered: judged
      .filter((entry) => !entry.isTroubled && hasCrashedLately(entry.facts))
      .map(({ facts }) => facts.process.name),
    unprobedCount: all.filter((process) => process.state === 'RUNNING' && !probed.has(process.name)).length,
  };
}

function isTroubled(facts: Facts, redactor: Redactor): boolean {
  return isFailing(facts) || ['uncertain', 'unresponsive'].includes(judge(facts, NO_OUTPUT, redactor).kind);
}

/** The run that matters is the one that failed, even if the daemon has begun another. */
function outputOf(daemon: Daemon, facts: Facts, clock: Clock, signal: AbortSignal): Promise<Output> {
  const { process, history } = facts;
  const starts = history.events.filter(({ kind }) => kind === 'spawned');
  const start =
    isFailing(facts) && process.pid
      ? (starts.findLast(({ time }) => time <= history.lastEnd!.time)?.at ?? 0)
      : (starts.find(({ pid }) => pid === process.pid)?.at ?? process.times.start);
  return readOutput(daemon, process, { start, isFirst: !history.hasRunBefore, clock }, signal);
}
