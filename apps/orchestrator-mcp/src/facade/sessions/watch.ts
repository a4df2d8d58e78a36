import { pollUntil } from '@quarterdeck/base';
import type { Call, Progress } from '@quarterdeck/mcp-core';
import { whenChanged } from '../progress.js';
import type { WaitOptions } from './sessions.js';
import { isFinal, isLive, isOver, type TurnState } from './turn-state.js';

/** A turn that was at work this recently has just ended. It is longer than a long poll. */
const A_MOMENT_MS = 3000;

export interface WatchOptions extends WaitOptions {
  /** What is waited for in each turn. By default that is its final answer. */
  hasEnded?: (turn: TurnState) => boolean;
  maxIntervalMs?: number;
}

/** A stop waits for the processes to end, which outlive their turns in idle sessions. */
export const UNTIL_STOPPED: WatchOptions = {
  mode: 'all',
  ignoreRequests: true,
  hasEnded: ({ status }) => !isLive(status),
};

/** Reads turns until any or all have ended, a request is open or the deadline passes, and reports what they do. */
export async function watch(
  read: () => Promise<TurnState[]>,
  { mode, ignoreRequests, hasEnded = isFinal, maxIntervalMs }: WatchOptions,
  { signal, deadline, progress }: Call,
): Promise<TurnState[]> {
  const report = whenChanged(progress);
  const atWorkAt = new Map<string, number>();
  const isDone = (turns: TurnState[]): boolean => {
    for (const turn of turns) if (!isOver(turn)) atWorkAt.set(turn.session.session_id, performance.now());
    if (mode === 'any' ? turns.some(hasEnded) : turns.every(hasEnded)) return true;
    if (!ignoreRequests && turns.some(({ session }) => session.requests?.length)) return true;
    const working = turns.filter((turn) => !hasEnded(turn));
    report(progressOf(working, turns.length));
    return false;
  };
  const { value } = await pollUntil(read, isDone, { deadline, signal, intervalMs: 10, maxIntervalMs });
  const since = performance.now() - A_MOMENT_MS;
  return value.map((turn) => ({
    ...turn,
    hasJustEnded: (atWorkAt.get(turn.session.session_id) ?? -Infinity) > since,
  }));
}

function progressOf(working: TurnState[], total: number): Progress {
  const { session, status, reason } = working[0]!;
  const doing = `Session ${session.session_id} is ${status}. ${reason ?? ''}`.trim();
  if (total === 1) return { message: doing };
  return { message: `${working.length} still at work. ${doing}`, done: total - working.length, total };
}
