import { AppError } from '@quarterdeck/base';
import type {
  CheckSummary,
  RunReport,
  Session,
  SessionResult,
  SessionStatus,
} from '@quarterdeck/coordinator-protocol';
import { type Expression, type Kysely, type SelectQueryBuilder, sql, type SqlBool } from 'kysely';
import { type Caller, isBelow, maySee, ownedBy, visibleSession } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { sessionNotFound } from '../errors.js';
import { awaitedAnswer, openRequestsFor, treeHasRequests } from '../requests/read.js';
import { waitingReasons } from '../runs/waiting-reason.js';
import { SPEND_COLUMNS, type SpendRow, treeSpend, usageOf } from '../spending/spend.js';
import { fromJson } from '../store/documents.js';
import { bytesIn, fitPage, MAX_PAGE_BYTES, type PageEnd, type PageRequest } from '../store/paging.js';
import type { Schema, SessionRow } from '../store/schema.js';
import { SESSION_VIEW_COLUMNS, sessionView } from '../store/views.js';

export interface SessionFilter extends PageRequest {
  status?: SessionStatus[];
  agent_name?: string;
  parent_session_id?: string;
  descendants_of?: string;
  /** Exact, or a prefix with a trailing `*`. */
  reference?: string;
  merged_since?: string;
}

type Condition = Expression<SqlBool>;

type SessionPage = Pick<SessionRow, (typeof PAGE_COLUMNS)[number]>;

const PAGE_COLUMNS = [...SESSION_VIEW_COLUMNS, 'seq', 'root_id', 'last_run_id', 'halted'] as const;
const LONG_COLUMNS = [
  'page.project_dir',
  'page.executor_session_id',
  'page.executor_profile',
  'page.hostname',
  'page.title',
  'page.reference',
  'page.worktree_summary',
  'page.sandbox',
  'runs.error',
  'runs.warnings',
  'runs.check_summary',
  'runs.demands',
];

/** A page of sessions, newest first, joined to their last runs. */
function withLastRuns(
  db: Kysely<Schema>,
  conditions: Condition[],
  { limit, offset }: PageRequest,
): SelectQueryBuilder<Schema & { page: SessionPage }, 'page' | 'runs', object> {
  const page = db
    .selectFrom('sessions')
    .select(PAGE_COLUMNS)
    .where((query) => query.and(conditions))
    .orderBy('seq', 'desc')
    .limit(limit)
    .offset(offset);
  return db
    .selectFrom(page.as('page'))
    .innerJoin('runs', 'runs.run_id', 'page.last_run_id')
    .orderBy('page.seq', 'desc');
}

async function readSessions(
  deps: Dependencies,
  caller: Caller,
  conditions: Condition[],
  page: PageRequest,
  maxErrorLength = MAX_PAGE_BYTES,
): Promise<Session[]> {
  const rows = await withLastRuns(deps.store.db, conditions, page)
    .selectAll('page')
    .select(['runs.status as run_status', 'runs.depth as run_depth', 'runs.demands'])
    .select(['runs.activity', 'runs.started_at', 'runs.completed_at', 'runs.warnings'])
    .select(['runs.model as run_model', 'runs.effort as run_effort', 'runs.check_summary'])
    .select(treeHasRequests('page.root_id').as('has_requests'))
    .select(
      sql<SqlBool>`exists (select 1 from sessions where root_id = page.root_id and seq > page.seq)`.as(
        'may_have_descendants',
      ),
    )
    // Read in the same statement as the status, so that no reader falls between a child's end and its parent's turn.
    .select(
      sql<string | null>`(select string_agg(session_id, ',') from promised_callbacks
        where parent_session_id = page.session_id and parent_root_id = page.root_id)`.as('promised_by'),
    )
    .select(
      sql<string | null>`case when length(runs.error) > ${maxErrorLength}
        then substr(runs.error, 1, cast(${maxErrorLength} as integer)) || ' (Cut here. The run has the whole error.)'
        else runs.error end`.as('error'),
    )
    .execute();
  const reasonOf = await waitingReasons(
    deps,
    rows.map((row) => ({ status: row.run_status })),
  );
  const requestsOf = await openRequestsFor(deps.store.db, rows);
  const trees = await spendOfTrees(
    deps.store.db,
    rows.filter((row) => row.may_have_descendants).map((row) => row.root_id),
  );
  return rows
    .filter((row) => maySee(caller, row))
    .map((row) => {
      const { last_run_id: run_id, run_status: status, error, activity, demands } = row;
      const waiting_reason = reasonOf({ status, demands, depth: row.run_depth, blocked: 0 });
      const requests = requestsOf(row);
      const underWayMs =
        row.started_at !== null && row.completed_at === null ? Date.now() - row.started_at : 0;
      return {
        ...sessionView(row),
        duration_ms: row.duration_ms + Math.max(0, underWayMs),
        ...(row.completed_at === null && {
          model: row.run_model ?? row.model,
          effort: row.run_effort ?? row.effort,
        }),
        tree_usage: usageOf(treeSpend(row, trees.get(row.root_id) ?? [])),
        requests,
        awaited_session_ids: awaitedIds(row),
        last_check: fromJson<CheckSummary>(row.check_summary) ?? undefined,
        last_run: {
          run_id,
          status,
          error,
          activity,
          warnings: fromJson<string[]>(row.warnings) ?? undefined,
          ...awaitedAnswer(run_id, requests),
          ...(waiting_reason && { waiting_reason }),
        },
      };
    });
}

/** A callback gives no turn to a session that has failed or was stopped. */
function awaitedIds({ status, halted, promised_by }: SessionPage & { promised_by: string | null }): string[] {
  if (halted || status === 'failed' || status === 'stopped') return [];
  return [...new Set(promised_by?.split(','))].sort();
}

/** The sessions of these trees by root, in one query. */
async function spendOfTrees(db: Kysely<Schema>, roots: string[]): Promise<Map<string, SpendRow[]>> {
  const trees = new Map<string, SpendRow[]>(roots.map((root) => [root, []]));
  if (trees.size === 0) return trees;
  const members = db.selectFrom('sessions').select([...SPEND_COLUMNS, 'root_id']);
  for (const member of await members.where('root_id', 'in', [...trees.keys()]).execute())
    trees.get(member.root_id)?.push(member);
  return trees;
}

/** Reads the sessions that exist and that the caller may see. This list has no pages, so huge errors are cut. */
export function sessionsById(deps: Dependencies, caller: Caller, ids: readonly string[]): Promise<Session[]> {
  const conditions: Condition[] = [sql`session_id in (${sql.join(ids)})`];
  const share = Math.floor(deps.maxPageBytes / ids.length);
  return readSessions(deps, caller, conditions, { limit: ids.length, offset: 0 }, share);
}

export async function getSession(deps: Dependencies, caller: Caller, sessionId: string): Promise<Session> {
  const [session] = await sessionsById(deps, caller, [sessionId]);
  if (!session) throw sessionNotFound();
  return session;
}

function hasReference(pattern: string): Condition {
  if (!pattern.endsWith('*')) return sql`reference = ${pattern}`;
  const prefix = pattern.slice(0, -1);
  return sql`reference is not null and substr(reference, 1, ${sql.lit([...prefix].length)}) = ${prefix}`;
}

export async function listSessions(
  deps: Dependencies,
  caller: Caller,
  filter: SessionFilter,
): Promise<{ sessions: Session[]; total_count: number } & PageEnd> {
  const { db } = deps.store;
  const { status, agent_name, parent_session_id, descendants_of, reference, merged_since } = filter;
  const byKind: Condition[] = [];
  if (status) byKind.push(sql`status in (${sql.join(status)})`);
  if (agent_name) byKind.push(sql`agent_name = ${agent_name}`);
  const narrow: Condition[] = caller.session ? [isBelow(caller.session)] : [];
  if (parent_session_id) narrow.push(sql`parent_session_id = ${parent_session_id}`);
  if (descendants_of) narrow.push(isBelow(await visibleSession(db, caller, descendants_of)));
  if (reference) narrow.push(hasReference(reference));
  if (merged_since) narrow.push(sql`merged_at >= ${Date.parse(merged_since)}`);
  const conditions = [...byKind, ...narrow, ...ownedBy(caller, { isNarrow: narrow.length > 0 })];

  // What an index narrows down is counted. Anything wider is read from the running totals.
  const source =
    narrow.length > 0 ? sql`count(*) as total from sessions` : sql`sum(total) as total from session_counts`;
  const where = sql.join([sql`1 = 1`, ...conditions], sql` and `);
  const [page, { rows }] = await Promise.all([
    fitPage(filter, deps.maxPageBytes, (each) =>
      withLastRuns(db, conditions, each)
        .select(bytesIn(...LONG_COLUMNS))
        .execute(),
    ),
    sql<{ total: number | string | null }>`select ${source} where ${where}`.execute(db),
  ]);
  const sessions = await readSessions(deps, caller, conditions, page);
  return { sessions, total_count: Number(rows[0]?.total ?? 0), next_offset: page.next_offset };
}

/** The answer of the session's last turn, never of an earlier one. */
export async function getResult(
  { store: { db } }: Dependencies,
  caller: Caller,
  sessionId: string,
): Promise<SessionResult> {
  const { status, last_run_id } = await visibleSession(db, caller, sessionId);
  if (status !== 'finished' && status !== 'idle')
    throw new AppError('conflict', 'Session not finished or idle', {
      hint: "Check the session's status.",
      reason: 'not_finished',
    });
  const run = await db
    .selectFrom('runs')
    .select('report')
    .where('run_id', '=', last_run_id)
    .executeTakeFirst();
  const result = fromJson<RunReport>(run?.report ?? null)?.result;
  if (!result)
    throw new AppError('not_found', 'No result found', { hint: "Read the session's events instead." });
  return result;
}
