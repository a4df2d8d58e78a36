import type { ThreadItem, ThreadSummary } from '@quarterdeck/assistant-wire';
import type { Migration } from '@quarterdeck/database';
import { type Generated, sql } from 'kysely';
import type { ModelCall } from '../model/reply.js';

/** What the model needs of a call beyond what the person sees. */
export interface Replay {
  call: ModelCall;
  /** Absent until the call has ended. */
  output?: string;
  /** Calls of one reply share it. */
  step: string;
  /** Stored before a change is sent, so that it is never sent twice. */
  isSent?: true;
}

/** A thread is stored in this shape, not the SDK's, so that it outlives the SDK's versions. */
export type StoredItem = ThreadItem & { replay?: Replay };
export type ToolItem = Extract<ThreadItem, { type: 'tool' }> & { replay: Replay };

/** A turn under way. A thread has at most one, and the row goes when the turn ends. */
export interface TurnRow {
  thread_id: string;
  owner: string;
  /** Names one service's claim on the turn. Null after that service has handed it over. */
  holder: string | null;
  /** The holder's process, as `thisProcess` names it. */
  process: string;
  /** The holder counts it up for as long as it lives. */
  beat: number;
  /** A `SavedTurn` as JSON. */
  saved: string;
  is_stopping: 0 | 1;
  approval_id: string | null;
  /** A `Question` as JSON. */
  question: string | null;
  decision: 'approved' | 'declined' | 'unanswered' | null;
  answered_by: string | null;
}

/** Long work whose outcome a thread waits for. */
export interface FollowUpRow {
  id: string;
  thread_id: string;
  /** The work's kind and id. A thread follows each once. */
  work: string;
  /** A `FollowUp` as JSON. */
  saved: string;
}

export interface Schema {
  /** Each write counts `revision` up, and gives it to the items that it changes. */
  threads: Omit<ThreadSummary, 'turn'> & { revision: Generated<number> };
  items: {
    position: Generated<number>;
    thread_id: string;
    /** Null for an item that was stored before items could change. */
    item_id: string | null;
    revision: number;
    item: string;
  };
  turns: TurnRow;
  follow_ups: FollowUpRow;
}

export const createThreads: Migration['up'] = async (db, kind) => {
  const serial =
    kind === 'sqlite'
      ? 'integer primary key autoincrement'
      : 'bigint generated always as identity primary key';
  for (const statement of [
    'create table threads (id text primary key, title text not null, created_at text not null, updated_at text not null)',
    'create index threads_by_update on threads (updated_at, id)',
    `create table items (position ${serial}, thread_id text not null references threads on delete cascade, item text not null)`,
    'create index items_of_thread on items (thread_id, position)',
  ]) {
    await sql.raw(statement).execute(db);
  }
};

/** The default gives the operator every thread that was stored without an owner. */
export const addOwners: Migration['up'] = async (db) => {
  await sql`alter table threads add column owner text not null default 'operator'`.execute(db);
  await sql`create index threads_of_owner on threads (owner, updated_at, id)`.execute(db);
};

export const addLastingTurns: Migration['up'] = async (db) => {
  for (const statement of [
    'alter table threads add column revision integer not null default 0',
    'alter table items add column item_id text',
    'alter table items add column revision integer not null default 0',
    'create unique index items_by_id on items (thread_id, item_id)',
    'create index items_by_revision on items (thread_id, revision)',
    `create table turns (
      thread_id text primary key references threads on delete cascade, owner text not null,
      holder text, process text not null, beat integer not null, saved text not null, is_stopping integer not null,
      approval_id text unique, question text, decision text, answered_by text)`,
    `create table follow_ups (
      id text primary key, thread_id text not null references threads on delete cascade,
      work text not null, saved text not null, unique (thread_id, work))`,
  ]) {
    await sql.raw(statement).execute(db);
  }
};
