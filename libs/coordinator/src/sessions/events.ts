import { randomUUID } from 'node:crypto';
import { clip } from '@quarterdeck/base';
import { type SessionEvent, withToolPasswordsMasked } from '@quarterdeck/coordinator-protocol';
import type { InsertQueryBuilder, InsertResult, Kysely } from 'kysely';
import { type Caller, visibleSession } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { sessionNotFound } from '../errors.js';
import { fromJson, toJson } from '../store/documents.js';
import { bytesIn, fitPage, type PageEnd, type PageRequest } from '../store/paging.js';
import type { Schema } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { isoTime } from '../store/views.js';

type NewEvent = Partial<SessionEvent> & Pick<SessionEvent, 'event_type'>;

const UNSET = {
  tool_name: null,
  tool_input: null,
  tool_output: null,
  error: null,
  exit_code: null,
  reason: null,
  role: null,
  content: null,
  result_text: null,
  result_data: null,
};

/** The write that adds events to a session whose tree is locked. */
export function insertEvents(
  tx: Transaction,
  sessionId: string,
  events: NewEvent[],
): InsertQueryBuilder<Schema, 'events', InsertResult> {
  const rows = events.map((event) => {
    const set = Object.entries({ timestamp: isoTime(tx.now), ...event }).filter(
      ([, value]) => value !== null,
    );
    const event_key = event.event_key ?? randomUUID();
    tx.announce({ kind: 'event', sessionId, key: event_key });
    return { session_id: sessionId, event_key, body: JSON.stringify(Object.fromEntries(set)) };
  });
  return tx.db.insertInto('events').values(rows);
}

const eventView = ({
  id,
  session_id,
  body,
}: {
  id: number;
  session_id: string;
  body: string;
}): SessionEvent =>
  withToolPasswordsMasked({
    ...UNSET,
    ...fromJson<NewEvent & { timestamp: string }>(body),
    id,
    session_id,
  });

export async function findEvent(
  db: Kysely<Schema>,
  sessionId: string,
  key: string,
): Promise<SessionEvent | undefined> {
  const query = db
    .selectFrom('events')
    .selectAll()
    .where('session_id', '=', sessionId)
    .where('event_key', '=', key);
  const row = await query.executeTakeFirst();
  return row && eventView(row);
}

/** Stores an executor's event once. It also gives the active run its activity or its result. */
export function addEvent({ store }: Dependencies, event: SessionEvent): Promise<void> {
  const { session_id, event_key, result_text, result_data } = event;
  return store.transaction(async (tx) => {
    await tx.lockTreeOfSession(session_id);
    const run = await tx.db
      .selectFrom('sessions')
      .innerJoin('runs', 'runs.run_id', 'sessions.last_run_id')
      .select(['runs.run_id', 'runs.claimed_at', 'runs.completed_at'])
      .where('sessions.session_id', '=', session_id)
      .executeTakeFirst();
    if (!run) throw sessionNotFound();
    if (event_key && (await findEvent(tx.db, session_id, event_key))) return;
    const isActive = run.claimed_at !== null && run.completed_at === null;
    const run_id = event.run_id ?? (isActive ? run.run_id : null);
    const progress =
      event.event_type === 'result'
        ? { report: toJson({ result: { result_text, result_data } }) }
        : { activity: activityOf(event) };
    await tx.writeTogether(
      insertEvents(tx, session_id, [{ ...event, run_id }]),
      isActive &&
        run_id === run.run_id &&
        Object.values(progress).some(Boolean) &&
        tx.db.updateTable('runs').set(progress).where('run_id', '=', run_id),
    );
  });
}

function activityOf({ tool_name, role, content }: SessionEvent): string | undefined {
  const said = role === 'user' ? undefined : content?.findLast(({ text }) => typeof text === 'string')?.text;
  const activity = tool_name ? `Using ${tool_name}` : (said as string | undefined);
  return activity && clip(activity.replace(/[\s\p{Cc}]+/gu, ' ').trim(), 200);
}

/** Lists a session's events, oldest first. */
export async function listEvents(
  { store: { db } }: Dependencies,
  caller: Caller,
  sessionId: string,
  request: PageRequest,
): Promise<{ events: SessionEvent[]; total_count: number } & PageEnd> {
  await visibleSession(db, caller, sessionId);
  const all = db.selectFrom('events').where('session_id', '=', sessionId);
  const { limit, offset, next_offset } = await fitPage(request, (page) =>
    all.select(bytesIn('body')).orderBy('id').limit(page.limit).offset(page.offset).execute(),
  );
  const rows = await all.selectAll().orderBy('id').limit(limit).offset(offset).execute();
  const { total } = await all.select(({ fn }) => fn.countAll<number>().as('total')).executeTakeFirstOrThrow();
  return { events: rows.map(eventView), total_count: total, next_offset };
}
