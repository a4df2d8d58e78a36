import { randomUUID } from 'node:crypto';
import { clip, isRecord, maskUrlPasswords } from '@quarterdeck/base';
import { type SessionEvent, withToolPasswordsMasked } from '@quarterdeck/coordinator-protocol';
import { type InsertQueryBuilder, type InsertResult, type Kysely, sql } from 'kysely';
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

function eventRow(tx: Transaction, sessionId: string, event: NewEvent): Omit<Schema['events'], 'id'> {
  const fields = { ...event, timestamp: event.timestamp ?? isoTime(tx.now) };
  const body = JSON.stringify(
    Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== null)),
  );
  return { session_id: sessionId, event_key: event.event_key || randomUUID(), body };
}

/** The write that adds our own events to a session whose tree is locked. */
export function insertEvents(
  tx: Transaction,
  sessionId: string,
  events: NewEvent[],
): InsertQueryBuilder<Schema, 'events', InsertResult> {
  const rows = events.map((event) => eventRow(tx, sessionId, event));
  for (const { event_key } of rows) tx.announce({ kind: 'event', sessionId, key: event_key });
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

export async function eventsBetween(
  db: Kysely<Schema>,
  { sessionId, firstId, lastId }: { sessionId: string; firstId: number; lastId: number },
): Promise<SessionEvent[]> {
  const all = db.selectFrom('events').selectAll().where('session_id', '=', sessionId);
  const rows = await all.where('id', '>=', firstId).where('id', '<=', lastId).orderBy('id').execute();
  return rows.map(eventView);
}

/** Stores an executor's events in order, each once. They also give the active run its activity and its result. */
export function addEvents({ store }: Dependencies, sessionId: string, given: SessionEvent[]): Promise<void> {
  return store.transaction(async (tx) => {
    const { db } = tx;
    await tx.lockTreeOfSession(sessionId);
    const run = await db
      .selectFrom('sessions')
      .innerJoin('runs', 'runs.run_id', 'sessions.last_run_id')
      .select(['runs.run_id', 'runs.claimed_at', 'runs.completed_at'])
      .where('sessions.session_id', '=', sessionId)
      .executeTakeFirst();
    if (!run) throw sessionNotFound();
    const activeId = run.claimed_at !== null && run.completed_at === null ? run.run_id : null;
    const events = given.map((event) => ({ ...event, run_id: event.run_id ?? activeId }));
    const rows = events.map((event) => eventRow(tx, sessionId, event));
    const pairs = tx.pairs(rows.map(({ event_key, body }) => [event_key, body]));
    const stored = await db
      .insertInto('events')
      .columns(['session_id', 'event_key', 'body'])
      // Without a `where`, SQLite would read `on conflict` as part of a join.
      .expression(sql`select cast(${sessionId} as text), first, second from (${pairs}) as given where true`)
      .onConflict((conflict) => conflict.columns(['session_id', 'event_key']).doNothing())
      .returning(['id', 'event_key'])
      .execute();
    if (stored.length === 0) return;
    const ids = stored.map(({ id }) => id);
    tx.announce({ kind: 'events', sessionId, firstId: Math.min(...ids), lastId: Math.max(...ids) });
    if (activeId === null) return;

    // Of several events with one key, the first was stored.
    const newKeys = new Set(stored.map(({ event_key }) => event_key));
    const isNew = rows.map(({ event_key }) => newKeys.delete(event_key));
    const ofRun = events.filter(({ run_id }, index) => isNew[index] && run_id === activeId);
    const result = ofRun.findLast(({ event_type }) => event_type === 'result');
    const latest = ofRun.findLast((event) => event.event_type !== 'result' && activityOf(event));
    const progress = {
      report:
        result && toJson({ result: { result_text: result.result_text, result_data: result.result_data } }),
      activity: latest && activityOf(latest),
    };
    if (result || latest)
      await tx.writeTogether(db.updateTable('runs').set(progress).where('run_id', '=', activeId));
  });
}

/** The runner tells of a worktree's set-up and check as of tools with these names. */
function toolActivity({ event_type, tool_name, tool_input }: SessionEvent): string {
  const command = isRecord(tool_input) ? tool_input.command : undefined;
  if ((tool_name !== 'setup' && tool_name !== 'check') || typeof command !== 'string')
    return `Using ${tool_name}`;
  const verb = event_type === 'post_tool' ? 'Ran' : 'Running';
  return `${verb} the ${tool_name === 'setup' ? 'set-up' : 'check'}: ${maskUrlPasswords(command)}`;
}

function activityOf(event: SessionEvent): string | undefined {
  const { tool_name, role, content } = event;
  const said = role === 'user' ? undefined : content?.findLast(({ text }) => typeof text === 'string')?.text;
  const activity = tool_name ? toolActivity(event) : (said as string | undefined);
  return activity && clip(activity.replace(/[\s\p{Cc}]+/gu, ' ').trim(), 200);
}

/** Lists a session's events, oldest first. */
export async function listEvents(
  { store: { db }, maxPageBytes }: Dependencies,
  caller: Caller,
  sessionId: string,
  request: PageRequest,
): Promise<{ events: SessionEvent[]; total_count: number } & PageEnd> {
  await visibleSession(db, caller, sessionId);
  const all = db.selectFrom('events').where('session_id', '=', sessionId);
  const { limit, offset, next_offset } = await fitPage(request, maxPageBytes, (page) =>
    all.select(bytesIn('body')).orderBy('id').limit(page.limit).offset(page.offset).execute(),
  );
  const rows = await all.selectAll().orderBy('id').limit(limit).offset(offset).execute();
  const { total } = await all.select(({ fn }) => fn.countAll<number>().as('total')).executeTakeFirstOrThrow();
  return { events: rows.map(eventView), total_count: total, next_offset };
}
