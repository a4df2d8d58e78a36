import type { Status, ThreadPage, ThreadSummary } from '@quarterdeck/assistant-wire';
import { usePolling } from '@quarterdeck/boards';
import { ask } from '../api.js';

const EVERY_MS = 5000;

/** The person's own threads in which an approval waits, but for the open one, whose socket tells sooner. */
export function useWaitingThreads(user: Status['user'], openId: string | undefined): ThreadSummary[] {
  const { data: threads = [] } = usePolling<ThreadSummary[]>(
    ['waiting threads'],
    async (attempt) => ({
      data: (await ask<ThreadPage>(attempt, '/threads?turn=waiting&limit=100')).data,
      readAt: Date.now(),
      refreshInMs: EVERY_MS,
    }),
    { isEnabled: user.can_chat, pollsWhenHidden: true, keepsPrevious: true, version: openId },
  );
  return threads.filter(({ id, owner }) => id !== openId && owner === user.owner);
}
