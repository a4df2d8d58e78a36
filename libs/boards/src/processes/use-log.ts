import { useId, useState } from 'react';
import { callTool, readTool } from '../data/calls.js';
import { type Answer, type Reading, usePolling } from '../data/polling.js';
import {
  bufferOf,
  lineCountOf,
  type LogBuffer,
  type LogPage,
  trimmed,
  withNewer,
  withOlder,
} from '../model/log-buffer.js';
import { createStore, useStore } from '../ui/store.js';
import { toastProblem } from '../ui/toast.js';

const PAGE_LINES = 200;
const NEWER_LINES = 1000;
const KEPT_LINES = 2000;
/** While the person reads further up nothing is dropped, so from here on nothing is added either. */
const MOST_LINES = 20_000;

export interface Log {
  reading: Reading<unknown>;
  buffer: LogBuffer;
  isLoadingOlder: boolean;
  loadOlder: () => void;
}

/** Follows a log by its cursor. `args` say which, and must not change. */
export function useLog(server: string, args: object, isFollowing: boolean): Log {
  const [store] = useState(() => createStore<LogBuffer>({ chunks: [] }));
  const [isLoadingOlder, setLoadingOlder] = useState(false);
  const buffer = useStore(store);

  const reading = usePolling([server, 'log', useId()], async (attempt) => {
    const read = (more: object): Promise<Answer<LogPage>> =>
      readTool(attempt, server, 'get_logs', { ...args, ...more });
    const { cursor } = store.get();
    // A read that was replaced by a later one must not add its lines too.
    const update = (next: LogBuffer): void => void (store.get().cursor === cursor && store.set(next));
    if (cursor) {
      const newer = await read({ cursor, lines: NEWER_LINES });
      const now = store.get();
      const isFull = !isFollowing && lineCountOf(now) >= MOST_LINES;
      // Whoever follows a flood wants its end. What lies between can be loaded as older lines.
      if (!isFollowing || !newer.data.has_newer) {
        const grown = isFull ? { ...now, isBehind: newer.data.lines.length > 0 } : withNewer(now, newer.data);
        update(isFollowing ? trimmed(grown, KEPT_LINES) : grown);
        return { ...newer, data: true };
      }
    }
    const last = await read({ lines: PAGE_LINES });
    update(bufferOf(last.data));
    return { ...last, data: true };
  });

  function loadOlder(): void {
    const { older } = store.get();
    if (!older || isLoadingOlder) return;
    setLoadingOlder(true);
    callTool<LogPage>(server, 'get_logs', { ...args, ...older, lines: PAGE_LINES })
      .then(
        ({ data }) => store.get().older === older && store.set(withOlder(store.get(), data)),
        toastProblem,
      )
      .finally(() => setLoadingOlder(false));
  }

  return { reading, buffer, isLoadingOlder, loadOlder };
}
