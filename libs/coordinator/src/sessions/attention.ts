import type { CheckSummary, SessionAttention } from '@quarterdeck/coordinator-protocol';
import { type Kysely, type RawBuilder, sql, type SqlBool } from 'kysely';
import { type Caller, isAdmin } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { fromJson } from '../store/documents.js';
import { IS_OPEN, type Schema } from '../store/schema.js';
import { isoTime } from '../store/views.js';

/**
 * With the cut below, this keeps a reply within what our client reads.
 * @limit The requests, and the ended turns, that the inbox gets. The oldest are left out, and it says so.
 */
const MAX_ROWS = 3000;
/** Far more than an item shows, so that the reader masks a secret before it cuts. */
const TEXT_LENGTH = sql.lit(1500);

const SESSION_COLUMNS = [
  'sessions.session_id',
  'sessions.root_id',
  'sessions.owner',
  'sessions.title',
  'sessions.reference',
] as const;

const awaitsCallback = (table: string): RawBuilder<SqlBool> => {
  const session = sql.table(table);
  return sql`(${session}.halted = 0 and ${session}.status in ('finished', 'idle') and exists (
    select 1 from promised_callbacks
    where parent_session_id = ${session}.session_id and parent_root_id = ${session}.root_id))`;
};

/** The condition is on `above` and its last `turn`. */
const hasAncestor = (condition: RawBuilder<unknown>): RawBuilder<SqlBool> =>
  sql`(sessions.parent_session_id is not null and exists (
    select 1 from sessions as above join runs as turn on turn.run_id = above.last_run_id
    where above.root_id = sessions.root_id and above.path <> sessions.path
      and substr(sessions.path, 1, length(above.path)) = above.path and (${condition})))`;

/** An ancestor at work may yet deal with it. */
const IS_LEFT_TO_ANCESTOR = hasAncestor(sql`turn.completed_at is null or ${awaitsCallback('above')}`);

/**
 * A stop that nobody asked for has a reason, such as a limit on spending. An ancestor that outlasted a
 * failure, or shares it, answers for it.
 */
const HAS_FAILED = sql<SqlBool>`(sessions.status in ('failed', 'stopped') and sessions.halted = 0
  and (runs.status = 'failed' or (runs.status = 'stopped' and runs.error is not null))
  and not ${hasAncestor(sql`turn.completed_at >= runs.completed_at or turn.error = runs.error`)})`;

/** However its turn ended. While a failure has an item, that stands for the work too. */
const IS_READY = sql<SqlBool>`(sessions.unmerged_files > 0 and runs.completed_at is not null
  and not ${HAS_FAILED} and not ${awaitsCallback('sessions')})`;

const isVisibleTo = (caller: Caller): RawBuilder<SqlBool> =>
  // The concatenation keeps the database from the owner's index, which has all their sessions.
  isAdmin(caller) ? sql`1 = 1` : sql`sessions.owner || '' = ${caller.owner}`;

async function openRequests(db: Kysely<Schema>, caller: Caller): Promise<SessionAttention['requests']> {
  const rows = await db
    .selectFrom('requests')
    .innerJoin('sessions', 'sessions.session_id', 'requests.session_id')
    .select([...SESSION_COLUMNS, 'request_id', 'kind', 'requests.created_at'])
    .select(sql<string>`substr(summary, 1, ${TEXT_LENGTH})`.as('summary'))
    .where(IS_OPEN)
    .where('expires_at', '>', Date.now())
    .where(isVisibleTo(caller))
    .orderBy('requests.created_at', 'desc')
    .limit(MAX_ROWS)
    .execute();
  return rows.map(({ created_at, ...row }) => ({ ...row, since: isoTime(created_at) }));
}

async function endings(
  db: Kysely<Schema>,
  caller: Caller,
  condition: RawBuilder<SqlBool>,
): Promise<SessionAttention['endings']> {
  const rows = await db
    .selectFrom('sessions')
    .innerJoin('runs', 'runs.run_id', 'sessions.last_run_id')
    .select([...SESSION_COLUMNS, 'run_id', 'unmerged_files', 'check_summary', 'completed_at'])
    .select(sql<SessionAttention['endings'][number]['status']>`runs.status`.as('status'))
    .select(
      sql<string | null>`case when ${HAS_FAILED}
        then coalesce(substr(runs.error, 1, ${TEXT_LENGTH}), 'The runner gave no reason.') end`.as('error'),
    )
    .where(condition)
    .where(sql<SqlBool>`coalesce(settled_run_id, '') <> last_run_id`)
    .where(isVisibleTo(caller))
    .where(sql<SqlBool>`not ${IS_LEFT_TO_ANCESTOR}`)
    .orderBy('completed_at', 'desc')
    .limit(MAX_ROWS)
    .execute();
  return rows.map(({ completed_at, check_summary, ...row }) => ({
    ...row,
    since: completed_at === null ? null : isoTime(completed_at),
    check: fromJson<CheckSummary>(check_summary),
  }));
}

/** What waits for a person. It reads no session that is at work, or at rest with nothing to merge. */
export async function readAttention(
  { store: { db } }: Dependencies,
  caller: Caller,
): Promise<SessionAttention> {
  const [requests, failed, ready] = await Promise.all([
    openRequests(db, caller),
    endings(db, caller, HAS_FAILED),
    endings(db, caller, IS_READY),
  ]);
  const is_cut = [requests, failed, ready].some(({ length }) => length === MAX_ROWS);
  return { requests, endings: [...failed, ...ready], is_cut };
}
