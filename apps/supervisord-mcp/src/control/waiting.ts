import { AppError, Deadline, pollUntil } from '@quarterdeck/base';
import { type Call, failed, ok, type Outcome, warning } from '@quarterdeck/mcp-core';
import {
  Fault,
  type ProcessInfo,
  type ProcessState,
  type Stream,
  type SupervisordClient,
} from '@quarterdeck/supervisord-client';
import { explainFailures } from '../diagnosis/failures.js';
import { countStates, describeCounts } from '../diagnosis/health.js';
import type { Daemon } from '../hosts/daemon.js';
import type { Matcher } from '../logs/matcher.js';
import { type LogPage, readLog } from '../logs/read.js';

export interface WaitResult {
  reached: boolean;
  processes: ProcessInfo[];
  line?: string;
  earlierLine?: string;
  cursor?: string;
}

/** A restart passes through STOPPED and an automatic one through EXITED, so only staying there counts. */
const SETTLE_MS = 1500;
const PAGE_LINES = 1000;
const PACE = { intervalMs: 20, maxIntervalMs: 200 };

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
  const { done, value: processes } = await pollUntil(
    () => readAgain(daemon.supervisor, targets, call.signal),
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
  if (done) return ok(summary, data);
  const next = processes.some(({ state }) => state === 'STOPPED')
    ? 'What is STOPPED stays so until start_process is called.'
    : 'Call again to wait longer.';
  return warning(`The time ran out while waiting for ${wanted}. ${summary} ${next}`, data);
}

/**
 * Waits for a matching line after the cursor, else after this moment. A log does not mark where a run
 * begins, so a match that is there already is reported as just that.
 */
export async function waitForLine(
  daemon: Daemon,
  target: ProcessInfo,
  query: { matcher: Matcher; stream: Stream; cursor?: string },
  call: Call,
): Promise<Outcome<WaitResult>> {
  const { supervisor } = daemon;
  const { matcher, stream } = query;
  const { signal, deadline } = call;
  const hasSettled = settleDetector([target]);
  const notes = new Set<string>();
  let { cursor } = query;
  let process = target;
  let earlierLine: string | undefined;
  const read = (lines = PAGE_LINES): Promise<LogPage> =>
    readLog(daemon, process, { stream, lines, offset: 0, cursor }, signal).then((page) => {
      if (page.cursor) return page;
      throw new AppError('conflict', `There is no log to wait on. ${page.warnings.join(' ')}`, {
        hint: 'Wait for a state instead.',
      });
    });

  if (!cursor) {
    const page = await read();
    cursor = page.cursor;
    const index =
      target.state === 'STOPPED' ? undefined : (await matcher.matching(page.lines, signal)).at(-1);
    if (index !== undefined) earlierLine = page.lines[index];
  }

  call.progress({ message: `Waiting for a line from ${target.name}` });
  let isOver = false;
  const poll = async (): Promise<string | undefined> => {
    // The state comes first, so that a process's last lines are read before the wait gives up.
    process = (await readAgain(supervisor, [target], signal))[0]!;
    isOver = hasSettled(process);
    for (;;) {
      const page = await read();
      const [index] = await matcher.matching(page.lines, signal);
      const match = index === undefined ? undefined : page.lines[index];
      // The lines after a match have not been shown, so the cursor must stay before them.
      const shown = index !== undefined && index < page.lines.length - 1 ? await read(index + 1) : page;
      cursor = (shown.lines.at(-1) === match ? shown : page).cursor;
      if (page.gap || page.lines.length > 0) page.warnings.forEach((note) => notes.add(note));
      if (match !== undefined || !page.hasNewer) return match;
      if (deadline.hasPassed) {
        isOver = false;
        return undefined;
      }
    }
  };
  // While it is STARTING, its own line is likely still to come.
  const hasOnlyEarlier = (): boolean => earlierLine !== undefined && process.state === 'RUNNING';
  const { value: line } = await pollUntil(
    poll,
    (match) => match !== undefined || isOver || hasOnlyEarlier(),
    {
      ...PACE,
      deadline,
      signal,
    },
  );

  const data = { reached: line !== undefined, processes: [process], cursor };
  const withNotes = (text: string): string => [text, ...notes].join(' ');
  if (line !== undefined)
    return ok(withNotes(`Process '${target.name}' logged a matching line.`), { ...data, line });
  if (isOver)
    return failed(await unreachableGoal(daemon, process, 'log a match', signal), { ...data, earlierLine });
  const finding =
    earlierLine === undefined
      ? 'The time ran out without a matching line.'
      : 'A matching line was in the log before this wait began, and may be from an earlier run.';
  return warning(
    withNotes(
      `${finding} Process '${target.name}' is ${process.state}. Call again with the cursor to wait for a new line.`,
    ),
    { ...data, earlierLine },
  );
}

/** Tells, reading by reading, whether the daemon will leave a process as it is. */
function settleDetector(initial: ProcessInfo[]): (process: ProcessInfo) => boolean {
  // A caller who waits on a stopped process expects someone else to start it.
  const awaitingStart = new Set(initial.filter(({ state }) => state === 'STOPPED').map(({ name }) => name));
  const resting = new Map<string, { start: number; settled: Deadline }>();
  return ({ name, state, times }) => {
    if (state !== 'STOPPED') awaitingStart.delete(name);
    if ((state !== 'STOPPED' && state !== 'EXITED') || awaitingStart.has(name)) {
      resting.delete(name);
      return state === 'FATAL';
    }
    if (resting.get(name)?.start !== times.start)
      resting.set(name, { start: times.start, settled: Deadline.in(SETTLE_MS) });
    return resting.get(name)!.settled.hasPassed;
  };
}

async function readAgain(
  supervisor: SupervisordClient,
  targets: ProcessInfo[],
  signal: AbortSignal,
): Promise<ProcessInfo[]> {
  const readings = await supervisor.getProcesses(
    targets.map(({ name }) => name),
    signal,
  );
  return readings.map((reading) => {
    if (reading instanceof Fault) throw reading;
    return reading;
  });
}

async function unreachableGoal(
  daemon: Daemon,
  process: ProcessInfo,
  goal: string,
  signal: AbortSignal,
): Promise<AppError> {
  const { name, state } = process;
  const failure = (await explainFailures(daemon, state === 'STOPPED' ? [] : [process], signal)).get(name);
  return new AppError(
    'conflict',
    `Process '${name}' is ${state} and will not ${goal} by itself${failure ? `: ${failure.cause}` : ''}.`,
    { hint: failure ? `Call diagnose_process for '${name}', then start_process.` : 'Call start_process.' },
  );
}
