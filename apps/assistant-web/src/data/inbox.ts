import type { Inbox } from '@quarterdeck/assistant-wire';
import { ALL_SERVERS, type Reading, usePolling } from '@quarterdeck/boards';
import { ask } from '../api.js';

/** The one thing that a hidden tab keeps reading, for the count in its title. */
export const useInbox = (): Reading<Inbox> =>
  usePolling<Inbox>(
    [ALL_SERVERS, 'inbox'],
    async (attempt) => {
      const data = await ask<Inbox>(attempt, '/api/inbox?limit=1000&per_kind=60');
      return { data, readAt: Date.now(), refreshInMs: data.refresh_in_ms };
    },
    { pollsWhenHidden: true },
  );
