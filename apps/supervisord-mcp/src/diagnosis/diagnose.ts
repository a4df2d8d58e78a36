import type { Redactor } from '@quarterdeck/base';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import pLimit from 'p-limit';
import { configChanges } from '../config/changes.js';
import type { Daemon } from '../hosts/daemon.js';
import { resolveName } from '../hosts/names.js';
import type { Services } from '../services.js';
import { type Clock, clockOf } from '../time/clock.js';
import { type Facts, gatherFactsWithProbes } from './facts.js';
import { mayFlap } from './flapping.js';
import { isUnhealthy } from './health.js';
import { downSince, hasCrashedLately, isFailing } from './outages.js';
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
  /** A change to its group's configuration just before that. */
  change?: string;
}

interface Examination {
  findings: Finding[];
  /** Those that crashed lately and came up again. */
  recovered: string[];
  unprobedCount: number;
}

/** @limit How soon after a change to its config a process must fail for a diagnosis to name that change. */
const CHANGE_SECONDS = 60;
const NO_OUTPUT: Output = { lines: [] };

/** Examines what `name` means; with no name, all that are in trouble. */
export async function examine(
  daemon: Daemon,
  services: Services,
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
  const [gathered, clock] = await Promise.all([
    gatherFactsWithProbes(daemon, subjects, all, signal),
    clockOf(daemon, all, signal),
  ]);
  const judged = gathered.map((facts) => ({ facts, isTroubled: isTroubled(facts, redactor) }));
  const changes = gathered.some(isFailing) ? await configChanges(daemon, services, signal) : [];
  const findings = await pLimit(4).map(
    judged.filter((entry) => named ?? entry.isTroubled),
    async (entry): Promise<Finding> => {
      const { facts } = entry;
      const output = await outputOf(daemon, facts, clock, signal);
      const since = isFailing(facts) ? downSince(facts) : undefined;
      const change = changes.findLast(
        ({ group, time }) =>
          group === facts.process.group && since && time > since - CHANGE_SECONDS && time < since + 1,
      );
      return {
        ...entry,
        daemon,
        output,
        verdict: judge(facts, output, redactor),
        since,
        change: change?.detail,
      };
    },
  );
  return {
    findings,
    recovered: judged
      .filter((entry) => !entry.isTroubled && entry.facts.process.pid && hasCrashedLately(entry.facts))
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
