import type { AgentRequest, Run, RunStatus } from '@quarterdeck/coordinator-protocol';
import { sql } from 'kysely';
import { type Caller, isBelow, maySee, ownedBy } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { runNotFound } from '../errors.js';
import { awaitedAnswer, openRequestsFor, treeHasRequests } from '../requests/read.js';
import type { WatchOptions } from '../store/changes.js';
import { bytesIn, fitPage, type PageEnd, type PageRequest } from '../store/paging.js';
import type { RunRow } from '../store/schema.js';
import { RUN_VIEW_COLUMNS, runView } from '../store/views.js';
import { waitingReasons } from './waiting-reason.js';

export interface RunFilter extends PageRequest {
  status?: RunStatus;
  session_id?: string;
}

const TREE_COLUMNS = [
  'root_id',
  sql<string | null>`(select path from sessions where session_id = runs.session_id)`.as('path'),
  treeHasRequests('runs.root_id').as('has_requests'),
] as const;

/** Returns as soon as the run is final or has a request to answer, or else when the wait is over. */
export async function getRun(
  deps: Dependencies,
  caller: Caller,
  runId: string,
  { ignoreRequests, ...wait }: WatchOptions & { ignoreRequests: boolean },
): Promise<Run> {
  const { db, feed } = deps.store;
  const read = async (): Promise<{ run: RunRow; requests: AgentRequest[] }> => {
    const query = db.selectFrom('runs').selectAll().select(TREE_COLUMNS).where('run_id', '=', runId);
    const run = await query.executeTakeFirst();
    if (!run || !maySee(caller, { ...run, path: run.path ?? '' })) throw runNotFound();
    return { run, requests: (await openRequestsFor(db, [run]))(run) };
  };
  const { run, requests } = await feed.readUntil(
    read,
    (found) => found.run.completed_at !== null || (!ignoreRequests && found.requests.length > 0),
    {
      ...wait,
      wakeOn: (change) =>
        change.kind === 'request' ? !ignoreRequests : change.kind === 'run_ended' && change.runId === runId,
    },
  );
  return withWaiting(runView(run), requests, (await waitingReasons(deps, [run]))(run));
}

function withWaiting(run: Run, requests: AgentRequest[], reason: string | undefined): Run {
  return {
    ...run,
    requests,
    ...awaitedAnswer(run.run_id, requests),
    ...(reason && { waiting_reason: reason }),
  };
}

/** The newest that fit the filter, oldest first. */
export async function listRuns(
  deps: Dependencies,
  caller: Caller,
  filter: RunFilter,
): Promise<{ runs: Run[] } & PageEnd> {
  const { db } = deps.store;
  let query = db.selectFrom('runs').orderBy('seq', 'desc');
  if (filter.status) query = query.where('status', '=', filter.status);
  if (filter.session_id) query = query.where('session_id', '=', filter.session_id);
  if (caller.session) {
    const descendants = db.selectFrom('sessions').select('session_id').where(isBelow(caller.session));
    query = query.where('session_id', 'in', descendants);
  }
  // Most runs are completed, so any other status leaves few.
  const isNarrow = Boolean(filter.session_id) || (filter.status ?? 'completed') !== 'completed';
  for (const condition of ownedBy(caller, { isNarrow })) query = query.where(condition);
  const size = bytesIn('parameters', 'report', 'error', 'project_dir', 'demands', 'warnings');
  const { limit, offset, next_offset } = await fitPage(filter, deps.maxPageBytes, (page) =>
    query.select(size).limit(page.limit).offset(page.offset).execute(),
  );
  const rows = await query
    .select([...RUN_VIEW_COLUMNS, 'blocked', 'depth', ...TREE_COLUMNS])
    .limit(limit)
    .offset(offset)
    .execute();
  const reasonOf = await waitingReasons(deps, rows);
  const requestsOf = await openRequestsFor(db, rows);
  return {
    runs: rows.reverse().map((run) => withWaiting(runView(run), requestsOf(run), reasonOf(run))),
    next_offset,
  };
}
