import { pollUntil } from '@quarterdeck/base';
import type { Call, Progress } from '@quarterdeck/mcp-core';
import type { WaitMode } from './sessions.js';
import { isOver, type TurnState } from './turn-state.js';

/** Unchanged progress is repeated this often, since some clients give up on a silent call. */
const REPEAT_MS = 10_000;

/** Reads turns until any or all are over, or until the call's deadline, and reports what they are doing. */
export async function watch(
  read: () => Promise<TurnState[]>,
  { mode, maxIntervalMs }: { mode: WaitMode; maxIntervalMs?: number },
  { signal, deadline, progress }: Call,
): Promise<TurnState[]> {
  let reported = { message: '', at: 0 };
  const isDone = (turns: TurnState[]): boolean => {
    if (mode === 'any' ? turns.some(isOver) : turns.every(isOver)) return true;
    const update = progressOf(turns);
    if (update.message !== reported.message || performance.now() - reported.at >= REPEAT_MS) {
      reported = { message: update.message, at: performance.now() };
      progress(update);
    }
    return false;
  };
  return (await pollUntil(read, isDone, { deadline, signal, intervalMs: 10, maxIntervalMs })).value;
}

function progressOf(turns: TurnState[]): Progress {
  const working = turns.filter((turn) => !isOver(turn));
  const { session, status, reason } = working[0]!;
  const doing = `Session ${session.session_id} is ${status}. ${reason ?? ''}`.trim();
  if (turns.length === 1) return { message: doing };
  const done = turns.length - working.length;
  return { message: `${working.length} still at work. ${doing}`, done, total: turns.length };
}
