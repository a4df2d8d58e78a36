import { isDeepStrictEqual } from 'node:util';
import type { ItemChange, ThreadEvent, ThreadItem } from '@quarterdeck/assistant-wire';
import type { Principal } from '@quarterdeck/auth';
import { isAppError, untilAborted } from '@quarterdeck/base';
import type { Threads } from './threads.js';

/** An answer that has only grown is sent as its new end. */
function changeOf(item: ThreadItem, before: ThreadItem | undefined): ItemChange {
  if (item.type !== 'assistant' || before?.type !== 'assistant') return item;
  const hasOnlyGrown =
    item.text.startsWith(before.text) && isDeepStrictEqual({ ...item, text: before.text }, before);
  return hasOnlyGrown ? { id: item.id, append: item.text.slice(before.text.length) } : item;
}

/**
 * A thread, and then each change of it. All of it is read from the database, so a follower is shown nothing that
 * a reload or another service would not show. Nothing is read while the thread does not change.
 */
export async function* followThread(
  threads: Threads,
  id: string,
  principal: Principal,
  signal: AbortSignal,
): AsyncGenerator<ThreadEvent, void> {
  let wake = (): void => {};
  const stopWatching = await threads.watch(id, () => wake());
  void untilAborted(signal).then(() => wake());
  let seen: { createdAt: string; revision: number; answer?: ThreadItem } | undefined;
  try {
    while (!signal.aborted) {
      const changed = new Promise<void>((resolve) => (wake = resolve));
      // The summary is read first, so that one without a turn comes with all that the turn wrote.
      const summary = await threads.summary(id, principal).catch((error: unknown) => {
        if (!isAppError(error, 'not_found')) throw error;
      });
      if (!summary || (seen && seen.createdAt !== summary.created_at)) {
        yield { event: 'gone', data: { id } };
        return;
      }
      const { items, revision } = await threads.itemsAfter(summary, seen?.revision);
      const sent = seen?.answer;
      yield seen
        ? {
            event: 'changes',
            data: {
              ...summary,
              changes: items.map((item) => changeOf(item, item.id === sent?.id ? sent : undefined)),
            },
          }
        : { event: 'thread', data: { ...summary, items } };
      const answer = items.findLast((item) => item.type === 'assistant' && !item.report) ?? sent;
      seen = { createdAt: summary.created_at, revision, answer };
      await changed;
    }
  } finally {
    stopWatching();
  }
}
