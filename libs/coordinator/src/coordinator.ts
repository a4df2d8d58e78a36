import type { Authenticate } from '@quarterdeck/auth';
import { type ServiceContext, withinTime } from '@quarterdeck/base';
import { listen } from '@quarterdeck/http/server';
import type { Dependencies } from './dependencies.js';
import { createApp } from './http/app.js';
import { blueprintLibraryOf, checkAgentsFolder } from './inspect.js';
import { limitsFrom } from './settings.js';
import { MAX_PAGE_BYTES } from './store/paging.js';
import { ACTIVE, OPEN_JOB } from './store/schema.js';
import { Store } from './store/store.js';
import { SweepClock } from './sweep-clock.js';
import { startSweeper } from './sweeper.js';

export interface CoordinatorOptions {
  host: string;
  /** 0 for any free one. */
  port: number;
  /** Identifies people and runners, and is closed with the coordinator. Run tokens never reach it. */
  authenticate: Authenticate;
  /** No runner will come but the one in this process. */
  isLocal?: boolean;
  /** The most stored text in one page of a list. */
  maxPageBytes?: number;
}

export interface Coordinator {
  url: string;
  port: number;
  /** Where the data is kept, without any password. */
  database: string;
  /** What it serves, such as `POST` and `/runs/:id/stop`. */
  routes: { method: string; path: string }[];
  /** No run or job is queued or under way. */
  isIdle(): Promise<boolean>;
  /** False if the database is locked for that long, full or read-only. */
  canWriteWithin(ms: number): Promise<boolean>;
  /** Counts the requests that are neither a runner's nor a health check, so that a caller can tell when none come. */
  clientRequestCount(): number;
  close(): Promise<void>;
}

export async function startCoordinator(
  context: ServiceContext,
  { host, port, authenticate, isLocal = false, maxPageBytes = MAX_PAGE_BYTES }: CoordinatorOptions,
): Promise<Coordinator> {
  const { settings, logger } = context;
  const limits = limitsFrom(settings);
  const library = blueprintLibraryOf(settings);
  for (const { detail, repair } of checkAgentsFolder(settings)) logger.warn(detail, { repair });
  const store = await Store.open(settings);
  const deps: Dependencies = { store, library, limits, maxPageBytes, env: settings.env, isLocal };

  let clientRequestCount = 0;
  const onClientRequest = (): void => void clientRequestCount++;
  const app = createApp(deps, context, { host, authenticate, onClientRequest });
  const listener = await listen(app.fetch, { host, port }).catch(async (error: unknown) => {
    await store.close();
    throw error;
  });
  const sweeper = startSweeper(deps, logger);

  let closing: Promise<void> | undefined;
  const close = async (): Promise<void> => {
    // Polls and waits answer now, with what there is.
    store.feed.close();
    await listener.close(sweeper.stop(), 2000);
    await Promise.all([store.close(), authenticate.close?.()]);
  };
  return {
    url: listener.origin,
    port: listener.port,
    database: store.description,
    routes: app.routes.filter(({ method }) => method !== 'ALL').map(({ method, path }) => ({ method, path })),
    async isIdle() {
      const runs = store.db
        .selectFrom('runs')
        .select('seq')
        .where('status', 'in', ['pending', ...ACTIVE]);
      const jobs = store.db.selectFrom('jobs').select('seq').where('status', 'in', OPEN_JOB);
      return (await runs.unionAll(jobs).limit(1).executeTakeFirst()) === undefined;
    },
    async canWriteWithin(ms) {
      // The record of a sweep is a real write that harms nothing.
      const write = store.transaction((tx) => new SweepClock(limits).begin(tx));
      return (await withinTime({ ms }, () => Promise.allSettled([write]))) !== undefined && !store.writeFault;
    },
    clientRequestCount: () => clientRequestCount,
    close: () => (closing ??= close()),
  };
}
