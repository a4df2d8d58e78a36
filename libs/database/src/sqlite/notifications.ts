import { randomUUID } from 'node:crypto';
import { sql } from 'kysely';
import type { Engine, Notification } from '../engine.js';
import type { SqliteConnection } from './connection.js';

const POLL_MS = 50;
const KEPT_ROWS = 1_000;
const PRUNE_EVERY = 100;

interface Row {
  id: number;
  origin: string;
  notifications: string;
}

/** SQLite cannot wake another process, so notifications pass through a short table that each process polls. */
export function sqliteNotifications(
  reader: SqliteConnection,
): Pick<Engine, 'prepare' | 'publish' | 'subscribe'> {
  const origin = randomUUID();
  return {
    async prepare(trx) {
      await sql`create table if not exists process_notifications (
        id integer primary key, origin text not null, notifications text not null)`.execute(trx);
    },

    async publish(trx, notifications) {
      const { rows } = await sql<Pick<Row, 'id'>>`insert into process_notifications (origin, notifications)
        values (${origin}, ${JSON.stringify(notifications)}) returning id`.execute(trx);
      const id = rows[0]?.id ?? 0;
      if (id % PRUNE_EVERY === 0) {
        await sql`delete from process_notifications where id <= ${id - KEPT_ROWS}`.execute(trx);
      }
    },

    async subscribe(receive) {
      const newest = await reader.run<Row>('select id from process_notifications order by id desc limit 1');
      let seen = newest.rows[0]?.id ?? 0;
      const poll = async (): Promise<void> => {
        // A failed read loses nothing: the next one starts at the same row.
        const { rows } = await reader
          .run<Row>('select * from process_notifications where id > ? order by id', [seen])
          .catch(() => ({ rows: [] }));
        for (const row of rows) {
          if (row.id <= seen) continue;
          if (row.id > seen + 1) receive(undefined);
          seen = row.id;
          if (row.origin === origin) continue;
          for (const notification of JSON.parse(row.notifications) as Notification[]) receive(notification);
        }
      };
      const timer = setInterval(() => void poll(), POLL_MS).unref();
      return () => Promise.resolve(clearInterval(timer));
    },
  };
}
