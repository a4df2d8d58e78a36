import { keepPreviousData, useQuery, useQueryClient } from '@tanstack/react-query';
import { use, useRef, useState } from 'react';
import { type ApiError, toError } from '../model/reply.js';
import type { Attempt } from '../platform.js';
import { CurrentAccess } from './access.js';

const AFTER_FAILURE_MS = 2000;
const SHORTEST_PAUSE_MS = 250;
/** What a tab kept from an earlier visit is not passed off as current. */
const OLD_MS = 30_000;

export interface Answer<Data> {
  data: Data;
  /** The message of a reply whose status is `warning`. */
  warning?: string;
  /** When the server gave it, by this browser's clock. */
  readAt: number;
  refreshInMs: number;
}

export interface Reading<Data> extends Partial<Omit<Answer<Data>, 'refreshInMs'>> {
  /** Why the last read failed. `data` is then the last good answer, if there was one. */
  error?: ApiError;
  isStale: boolean;
  /** With `keepsPrevious`: `data` still answers the previous arguments. */
  isPrevious: boolean;
  isRetrying: boolean;
  /** Reads at once, past the service's cache and breaker. */
  retry: () => void;
}

export interface PollOptions<Data> {
  isEnabled?: boolean;
  /** The shortest pause between reads, for what is costly or settled. `false` reads again only after a change or a failure. */
  everyMs?: number | false | ((data: Data) => number | false);
  /** Shows the answer to the previous arguments until the new one is in, as while a search is typed. */
  keepsPrevious?: boolean;
  pollsWhenHidden?: boolean;
  /** Whatever tells that the answer has changed, such as a session's turn. A new one has it read at once. */
  version?: unknown;
  /** An answer of unknown age, which shows until the first read has succeeded. */
  initial?: Pick<Answer<Data>, 'data' | 'warning'>;
}

/** Starts the name of a reading that a change on any server outdates. */
export const ALL_SERVERS = 'all servers';

/** Keeps one answer current. A name starts with the server's name where a change on that server outdates it. */
export function usePolling<Data>(
  name: unknown[],
  read: (attempt: Attempt, previous: Data | undefined) => Promise<Answer<Data>>,
  { isEnabled = true, everyMs = 0, keepsPrevious, pollsWhenHidden, version, initial }: PollOptions<Data> = {},
): Reading<Data> {
  const key = [...name, version];
  const client = useQueryClient();
  const { isCutOff } = use(CurrentAccess);
  const wantsFresh = useRef(false);
  const [isRetrying, setRetrying] = useState(false);
  const query = useQuery<Answer<Data>>({
    queryKey: key,
    queryFn: ({ signal }) => {
      const isFresh = wantsFresh.current;
      wantsFresh.current = false;
      return read({ signal, isFresh }, client.getQueryData<Answer<Data>>(key)?.data);
    },
    enabled: isEnabled && !(isCutOff && initial),
    placeholderData: keepsPrevious ? keepPreviousData : undefined,
    refetchIntervalInBackground: pollsWhenHidden,
    refetchInterval: ({ state: { data, error, dataUpdateCount } }) => {
      // The service keeps a late answer only briefly, so it is asked for again soon.
      if (error && toError(error).code === 'pending') return SHORTEST_PAUSE_MS;
      if (error || !data) return AFTER_FAILURE_MS;
      // The first answer may be a shared one from before the change.
      if (version !== undefined && dataUpdateCount < 2) return Math.max(data.refreshInMs, SHORTEST_PAUSE_MS);
      const pause = typeof everyMs === 'function' ? everyMs(data.data) : everyMs;
      return pause !== false && Math.max(pause, data.refreshInMs, SHORTEST_PAUSE_MS);
    },
  });
  // A query without data forgets its error while it reads again, which would make the message blink.
  const [failure, setFailure] = useState<{ at: number; error: Error }>();
  if (query.error && failure?.error !== query.error)
    setFailure({ at: query.errorUpdatedAt, error: query.error });
  const hasFailed = query.errorUpdatedAt > query.dataUpdatedAt && failure?.at === query.errorUpdatedAt;
  const error = query.error ?? (hasFailed ? failure.error : undefined);
  const own = error && query.isPlaceholderData ? undefined : query.data;
  const answer = own ?? initial;
  const isOld = query.isFetching && own !== undefined && Date.now() - own.readAt > OLD_MS;
  return {
    data: answer?.data,
    warning: answer?.warning,
    readAt: own?.readAt,
    error: error && toError(error),
    isStale: answer !== undefined && (error !== undefined || isOld),
    isPrevious: query.isPlaceholderData,
    isRetrying,
    retry: () => {
      setRetrying(true);
      // A first read that is under way would otherwise be awaited instead of replaced.
      void client
        .cancelQueries({ queryKey: key, exact: true })
        .then(() => {
          wantsFresh.current = true;
          return query.refetch();
        })
        .finally(() => setRetrying(false));
    },
  };
}
