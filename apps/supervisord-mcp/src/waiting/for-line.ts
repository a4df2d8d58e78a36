import { AppError, pollUntil } from '@quarterdeck/base';
import { type Call, failed, ok, type Outcome, warning } from '@quarterdeck/mcp-core';
import type { ProcessInfo, Stream } from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import type { Matcher } from '../logs/matcher.js';
import { type LogPage, readLog } from '../logs/read.js';
import {
  describeMeanwhile,
  PACE,
  settleDetector,
  unreachableGoal,
  type WaitResult,
  watchCrashes,
} from './watch.js';

const PAGE_LINES = 1000;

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
  const { matcher, stream } = query;
  const { signal, deadline } = call;
  const hasSettled = settleDetector([target]);
  const notes = new Set<string>();
  let { cursor } = query;
  let process = target;
  let earlierLine: string | undefined;
  const watch = watchCrashes(daemon, [target], signal);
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
    process = (await watch.read())[0]!;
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
  const withNotes = (text: string): string =>
    [text, describeMeanwhile(watch.crashes), ...notes].filter(Boolean).join(' ');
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
