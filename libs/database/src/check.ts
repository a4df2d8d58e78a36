import fs from 'node:fs';
import path from 'node:path';
import { checkHomeWritable } from '@quarterdeck/base';
import type { DatabaseOptions } from './database.js';
import { loadEngine } from './open.js';
import { postgresTarget } from './settings.js';
import { damagedFile } from './sqlite/errors.js';
import { loadSqlite } from './sqlite/native.js';

/** Fails as `openDatabase` would or on a damaged file, or describes the database. It creates and migrates nothing. */
export async function checkDatabase(options: DatabaseOptions): Promise<string> {
  const { settings, name, urlSetting, migrations } = options;
  const file = path.join(settings.home, `${name}.db`);
  if (!postgresTarget(settings, urlSetting) && !fs.existsSync(file)) {
    await loadSqlite();
    checkHomeWritable(settings.home);
    return `SQLite file ${file}, created at first use`;
  }
  const [{ Kysely, sql }, { migrate }] = await Promise.all([import('kysely'), import('./migrate.js')]);
  const engine = await loadEngine(options);
  const db = new Kysely<unknown>({ dialect: engine.dialect });
  const undo = new Error('This was only a rehearsal.');
  try {
    if (engine.kind === 'sqlite') {
      // It reads every page, so it stays outside the transaction, which holds up writers.
      const { rows } = await sql<{ quick_check: string }>`pragma quick_check(1)`.execute(db);
      if (rows[0]?.quick_check !== 'ok') throw damagedFile(file);
      // The rehearsal below writes nothing when no migration is due.
      checkHomeWritable(settings.home);
    }
    await db.transaction().execute(async (trx) => {
      await migrate(
        trx,
        engine,
        migrations.map((migration) => ({ ...migration, up: async () => {} })),
      );
      throw undo;
    });
  } catch (error) {
    if (error !== undo) throw error;
  } finally {
    await db.destroy();
  }
  return engine.description;
}
