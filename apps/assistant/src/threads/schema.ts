import type { ThreadItem, ThreadSummary } from '@quarterdeck/assistant-wire';
import type { Migration } from '@quarterdeck/database';
import { type Generated, sql } from 'kysely';
import type { ModelCall } from '../model/reply.js';

/** What the model needs of a call beyond what the person sees. */
export interface Replay {
  call: ModelCall;
  output: string;
  /** Calls of one reply share it. */
  step: string;
}

/** A thread is stored in this shape, not the SDK's, so that it outlives the SDK's versions. */
export type StoredItem = ThreadItem & { replay?: Replay };

export interface Schema {
  threads: ThreadSummary;
  items: { position: Generated<number>; thread_id: string; item: string };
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
