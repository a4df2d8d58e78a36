import type { Inbox } from '@quarterdeck/assistant-wire';
import { type Reading, usePolling } from './polling.js';

export const INBOX_KEY = ['inbox'];

/** The one thing that a hidden tab keeps reading, for the count in its title. */
export const useInbox = (): Reading<Inbox> =>
  usePolling<Inbox>(
    INBOX_KEY,
    async ({ ask }) => {
      const data = await ask<Inbox>('/api/inbox?limit=1000&per_kind=60');
      return { data, readAt: Date.now(), refreshInMs: data.refresh_in_ms };
    },
    { pollsWhenHidden: true },
  );
