import type { AgentRequest, Run } from '@quarterdeck/coordinator-protocol';
import { type Kysely, type RawBuilder, sql, type SqlBool } from 'kysely';
import { type Caller, maySee, type TreePosition } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { requestNotFound } from '../errors.js';
import type { WatchOptions } from '../store/changes.js';
import { IS_OPEN, type RequestRow, type Schema } from '../store/schema.js';
import { requestView } from '../store/views.js';
import { expireRequest, oneLine } from './close.js';

/** Returns as soon as the request is not open, or else when the wait is over. */
export async function getRequest(
  { store }: Dependencies,
  caller: Caller,
  requestId: string,
  { timeoutMs, signal }: Required<WatchOptions>,
): Promise<AgentRequest> {
  const read = async (): Promise<RequestRow> => {
    const query = store.db.selectFrom('requests').selectAll().where('request_id', '=', requestId);
    const request = await query.executeTakeFirst();
    if (!request || !maySee(caller, request)) throw requestNotFound();
    if (request.status !== 'open' || request.expires_at > Date.now()) return request;
    await expireRequest(store, requestId);
    return read();
  };
  const first = await read();
  if (first.status !== 'open' || timeoutMs === 0) return requestView(first);
  const request = await store.feed.readUntil(read, ({ status }) => status !== 'open', {
    // The next sweep may come too late for a run with a short time limit. A timer may fire a little early.
    timeoutMs: Math.min(timeoutMs, Math.max(0, first.expires_at - Date.now()) + 10),
    signal,
    wakeOn: (change) => change.kind === 'request' && change.requestId === requestId,
  });
  return requestView(request);
}

/** A column for a query of sessions or runs. It spares most readers the query for requests. */
export const treeHasRequests = (rootColumn: string): RawBuilder<SqlBool> =>
  sql`exists (select 1 from requests where ${IS_OPEN} and requests.root_id = ${sql.ref(rootColumn)})`;

type Asker = Pick<TreePosition, 'root_id'> & { path: string | null; has_requests: SqlBool };

/** Reads the open requests for all these sessions in one query. The function gives one's own and its descendants'. */
export async function openRequestsFor(
  db: Kysely<Schema>,
  sessions: readonly Asker[],
): Promise<(session: Asker) => AgentRequest[]> {
  const roots = new Set(sessions.filter((each) => each.has_requests).map((each) => each.root_id));
  if (roots.size === 0) return () => [];
  const open = await db
    .selectFrom('requests')
    .selectAll()
    .where(IS_OPEN)
    .where('root_id', 'in', [...roots])
    .where('expires_at', '>', Date.now())
    .orderBy('seq')
    .execute();
  return ({ path }) => open.filter((request) => path && request.path.startsWith(path)).map(requestView);
}

/** What a run shows while one of these requests is its own. */
export function awaitedAnswer(
  runId: string,
  requests: AgentRequest[],
): Pick<Run, 'activity' | 'waiting_reason'> | undefined {
  const own = requests.find(({ run_id }) => run_id === runId);
  return (
    own && {
      activity: oneLine(`Waiting for an answer: ${own.summary}`, 200),
      waiting_reason: `It waits for an answer to the request ${own.request_id}.`,
    }
  );
}
