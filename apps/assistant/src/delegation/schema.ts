import type { Migration } from '@quarterdeck/database';
import { sql } from 'kysely';

export interface DelegationTables {
  /** Sessions whose merge has been dealt with, so that a todo which is opened again stays open. */
  merged_sessions: { session_id: string };
}

export const createMergedSessions: Migration['up'] = async (db) => {
  await sql`create table merged_sessions (session_id text primary key)`.execute(db);
};
