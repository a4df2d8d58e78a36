import { pollUntil } from '@quarterdeck/base';
import { type Call, failed, ok, type Outcome, warning } from '@quarterdeck/mcp-core';
import type { ProcessInfo, ProcessState } from '@quarterdeck/supervisord-client';
import { withWarning } from '../control/action-rows.js';
import { explainFailures } from '../diagnosis/failures.js';
import { countStates, describeCounts, isUnhealthy } from '../diagnosis/health.js';
import type { Daemon } from '../hosts/daemon.js';
import { describeProbe } from '../probes/probes.js';
import type { Crash } from './crashes.js';
import {
  describeMeanwhile,
  PACE,
  settleDetector,
  unreachableGoal,
  type WaitResult,
  watchCrashes,
} from './watch.js';

/** Waits until all targets are in the state, or one of them has settled in another. */
export async function waitForState(
  daemon: Daemon,
  targets: ProcessInfo[],
  wanted: ProcessState,
  call: Call,
): Promise<Outcome<WaitResult>> {
  const hasSettled = settleDetector(targets);
  let stuck: ProcessInfo | undefined;
  let lastCount = -1;
  const { read, crashes } = watchCrashes(daemon, targets, call.signal);
  const { done, value: processes } = await pollUntil(
    read,
    (latest) => {
      const count = latest.filter(({ state }) => state === wanted).length;
      if (count > lastCount)
        call.progress({ message: `Waiting for ${wanted}`, done: count, total: latest.length });
      lastCount = Math.max(count, lastCount);
      stuck = latest.filter(hasSettled).find(({ state }) => state !== wanted);
      return count === latest.length || stuck !== undefined;
    },
    { ...PACE, deadline: call.deadline, signal: call.signal },
  );
  const data = { reached: done && !stuck, processes };
  if (stuck) return failed(await unreachableGoal(daemon, stuck, `become ${wanted}`, call.signal), data);
  const summary =
    processes.length === 1
      ? `Process '${processes[0]!.name}' is ${processes[0]!.state}.`
      : `Found ${describeCounts(countStates(processes))}.`;
  if (done) return withSurprises(daemon, ok(summary, data), crashes, wanted, call.signal);
  const next = processes.some(({ state }) => state === 'STOPPED')
    ? 'What is STOPPED stays so until start_process is called.'
    : crashes.length > 0
      ? 'Call diagnose_process; failure: true waits for a crash.'
      : 'Call again to wait longer.';
  const sentences = [
    `The time ran out while waiting for ${wanted}.`,
    describeMeanwhile(crashes),
    summary,
    next,
  ];
  return warning(sentences.filter(Boolean).join(' '), { ...data, failure: crashes.at(-1)?.evidence });
}

/** The state alone does not tell that a job failed, that a server does not answer, or that it crashed on the way. */
async function withSurprises(
  daemon: Daemon,
  outcome: Outcome<WaitResult>,
  crashes: Crash[],
  wanted: ProcessState,
  signal: AbortSignal,
): Promise<Outcome<WaitResult>> {
  const data = outcome.data!;
  const failures = await explainFailures(daemon, data.processes.filter(isUnhealthy), signal);
  const [first] = failures;
  if (first) {
    const others = failures.size > 1 ? ` ${failures.size - 1} more failed.` : '';
    const note = `Process '${first[0]}' failed: ${first[1].cause}.${others}`;
    const explained = { ...outcome, data: { ...data, failure: first[1].evidence } };
    // Whoever waits for FATAL or BACKOFF expects a failure.
    return wanted === 'EXITED'
      ? withWarning(explained, note)
      : { ...explained, message: `${outcome.message} ${note}` };
  }
  const silent = [...(await daemon.probes.run(data.processes, signal))].find(([, { failure }]) => failure);
  const notes = [describeMeanwhile(crashes), silent && `But '${silent[0]}' ${describeProbe(silent[1])}.`];
  return withWarning(outcome, notes.filter(Boolean).join(' '));
}
