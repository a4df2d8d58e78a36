import { Settings } from '@quarterdeck/base';
import { type Generated, sql } from 'kysely';
import { type Database, databaseSettings, type Migration, openDatabase } from '../src/index.js';

export interface Notes {
  notes: { id: string; text: string; amount: Generated<number> };
}

export const CREATE: Migration = {
  name: 'create notes',
  async up(db) {
    await sql`create table notes (id text primary key, text text not null, amount bigint not null default 0)`.execute(
      db,
    );
  },
};

/** It adds one to a counter, so running twice would show. */
export const COUNT: Migration = {
  name: 'count',
  async up(db) {
    await sql`insert into notes (id, text, amount) values ('migrations', '', 1)
      on conflict (id) do update set amount = notes.amount + 1`.execute(db);
  },
};

export function openNotes(
  env: Record<string, string | undefined>,
  migrations = [CREATE],
  name = 'notes',
): Promise<Database<Notes>> {
  const urlSetting = 'NOTES_DATABASE_URL';
  const settings = new Settings({
    program: 'notes',
    specs: databaseSettings(urlSetting),
    env,
    findDotenv: false,
  });
  return openDatabase<Notes>({ settings, name, urlSetting, migrations });
}

export const add = (database: Database<Notes>, id: string, text = ''): Promise<void> =>
  database.write(async (trx) => {
    await trx.insertInto('notes').values({ id, text }).execute();
    await database.notify(trx, 'notes', id);
  });

export async function idsIn({ db }: Database<Notes>): Promise<string[]> {
  return (await db.selectFrom('notes').select('id').orderBy('id').execute()).map(({ id }) => id);
}
