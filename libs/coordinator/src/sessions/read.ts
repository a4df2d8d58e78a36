import type {
  RunReport,
  Session,
  SessionResult,
  SessionStatus,
  SessionWait,
} from '@quarterdeck/coordinator-protocol';
import { type Expression, sql, type SqlBool } from 'kysely';
import { type Actor, isBelow, maySee, visibleSession } from '../access.js';
import type { Engine } from '../engine.js';
import { HttpRefusal } from '../refusal.js';
import { waitingReasons } from '../runs/waiting-reason.js';
import { fromJson } from '../store/schema.js';
import { sessionView } from '../store/views.js';

export interface SessionFilter {
  status?: SessionStatus[];
  agent_name?: string;
  parent_session_id?: string;
  descendants_of?: string;
  limit: number;
  offset: number;
}

type Condition = Expression<SqlBool>;

/** Newest first, each with its last run. */
async function readSessions(
  engine: Engine,
  actor: Actor,
  conditions: Condition[],
  { limit, offset }: { limit: number; offset: number },
): Promise<Session[]> {
  const { db } = engine.store;
  const page = db
    .selectFrom('sessions')
    .selectAll()
    .where((query) => query.and(conditions))
    .orderBy('seq', 'desc')
    .limit(limit)
    .offset(offset);
  const rows = await db
    .selectFrom(page.as('page'))
    .innerJoin('runs', 'runs.run_id', 'page.last_run_id')
    .selectAll('page')
    .select(['runs.status as run_status', 'runs.depth as run_depth', 'runs.demands'])
    .select(['runs.error', 'runs.activity', 'runs.started_at', 'runs.completed_at'])
    .orderBy('page.seq', 'desc')
    .execute();
  const reasonOf = await waitingReasons(
    engine,
    rows.map((row) => ({ status: row.run_status })),
  );
  return rows
    .filter((row) => maySee(actor, row))
    .map((row) => {
      const { last_run_id: run_id, run_status: status, error, activity, demands } = row;
      const waiting_reason = reasonOf({ status, demands, depth: row.run_depth, blocked: 0 });
      const underWayMs =
        row.started_at !== null && row.completed_at === null ? Date.now() - row.started_at : 0;
      return {
        ...sessionView(row),
        duration_ms: row.duration_ms + Math.max(0, underWayMs),
        last_run: { run_id, status, error, activity, waiting_reason },
      };
    });
}

/** Those of the sessions that exist and that the actor may see. */
export function sessionsById(engine: Engine, actor: Actor, ids: readonly string[]): Promise<Session[]> {
  return readSessions(engine, actor, [sql`session_id in (${sql.join(ids)})`], {
    limit: ids.length,
    offset: 0,
  });
}

export async function getSession(engine: Engine, actor: Actor, sessionId: string): Promise<Session> {
  const [session] = await sessionsById(engine, actor, [sessionId]);
  if (!session) throw new HttpRefusal(404, 'Session not found');
  return session;
}

export async function listSessions(
  engine: Engine,
  actor: Actor,
  filter: SessionFilter,
): Promise<{ sessions: Session[]; total_count: number }> {
  const { db } = engine.store;
  const { status, agent_name, parent_session_id, descendants_of } = filter;
  const byKind: Condition[] = [];
  if (status) byKind.push(sql`status in (${sql.join(status)})`);
  if (agent_name) byKind.push(sql`agent_name = ${agent_name}`);
  const byTree: Condition[] = [];
  if (actor) byTree.push(isBelow(actor));
  if (parent_session_id) byTree.push(sql`parent_session_id = ${parent_session_id}`);
  if (descendants_of) byTree.push(isBelow(await visibleSession(db, actor, descendants_of)));
  const conditions = [...byKind, ...byTree];

  // A tree is small enough to count. Anything wider is read from the running totals.
  const source =
    byTree.length > 0 ? sql`count(*) as total from sessions` : sql`sum(total) as total from session_counts`;
  const where = sql.join([sql`1 = 1`, ...conditions], sql` and `);
  const [sessions, { rows }] = await Promise.all([
    readSessions(engine, actor, conditions, filter),
    sql<{ total: number | string | null }>`select ${source} where ${where}`.execute(db),
  ]);
  return { sessions, total_count: Number(rows[0]?.total ?? 0) };
}

const isAtRest = ({ status }: Session): boolean =>
  status !== 'pending' && status !== 'running' && status !== 'stopping';

/** The sessions in the order asked for, once any or all are at rest. One that does not exist is left out. */
export async function waitForSessions(
  engine: Engine,
  actor: Actor,
  { session_ids, mode, timeout_seconds }: SessionWait,
  signal: AbortSignal,
): Promise<Session[]> {
  const ids = [...new Set(session_ids)];
  const sessions = await engine.store.feed.readUntil(
    () => sessionsById(engine, actor, ids),
    (found) => found.every(isAtRest) || (mode === 'any' && found.some(isAtRest)),
    {
      timeoutMs: timeout_seconds * 1000,
      signal,
      wakeOn: (change) =>
        (change.kind === 'session_updated' || change.kind === 'session_deleted') &&
        ids.includes(change.sessionId),
    },
  );
  return sessions.sort((a, b) => ids.indexOf(a.session_id) - ids.indexOf(b.session_id));
}

/** The answer of the session's last turn, never of an earlier one. */
export async function getResult(
  { store: { db } }: Engine,
  actor: Actor,
  sessionId: string,
): Promise<SessionResult> {
  const { status, last_run_id } = await visibleSession(db, actor, sessionId);
  if (status !== 'finished' && status !== 'idle') throw new HttpRefusal(400, 'Session not finished or idle');
  const run = await db
    .selectFrom('runs')
    .select('report')
    .where('run_id', '=', last_run_id)
    .executeTakeFirst();
  const result = fromJson<RunReport>(run?.report ?? null)?.result;
  if (!result) throw new HttpRefusal(404, 'No result found');
  return result;
}
