import type { RulesStatus } from '@quarterdeck/assistant-wire';
import { type PollOptions, type Reading, usePolling } from '@quarterdeck/boards';
import { ask } from '../api.js';

const EVERY_MS = 3000;

/** The rules, and their newest `limit` firings. Only admins may read them. */
export const useRules = (limit: number, options: PollOptions<RulesStatus>): Reading<RulesStatus> =>
  usePolling<RulesStatus>(
    ['rules', limit],
    async (attempt) => ({
      data: await ask(attempt, `/api/rules?limit=${limit}`),
      readAt: Date.now(),
      refreshInMs: EVERY_MS,
    }),
    options,
  );
