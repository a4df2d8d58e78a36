import { AppError } from '@quarterdeck/base';
import { type Kysely, sql } from 'kysely';
import type { Migration } from './database.js';
import type { Engine } from './engine.js';
import { unwritableDatabase } from './errors.js';

/** The channel on which a migration is announced to the processes that have the database open. */
export const MIGRATED = 'schema_migrations';

async function appliedSteps(db: Kysely<unknown>): Promise<{ name: string }[]> {
  return (await sql<{ name: string }>`select name from schema_migrations order by version`.execute(db)).rows;
}

/**
 * Whether opening may skip `migrate`. On SQLite its transaction would wait for the one write lock, which
 * another process may hold for long. On PostgreSQL it waits only for other migrators, so it always runs.
 */
export async function isUpToDate(
  db: Kysely<unknown>,
  { kind }: Engine,
  migrations: readonly Migration[],
): Promise<boolean> {
  if (kind !== 'sqlite') return false;
  const { rows: tables } = await sql`
    select 1 from sqlite_master where name in ('schema_migrations', 'process_notifications')`.execute(db);
  if (tables.length < 2) return false;
  const applied = await appliedSteps(db);
  return (
    applied.length === migrations.length && applied.every(({ name }, at) => name === migrations[at]?.name)
  );
}

/** Why a program with these migrations must leave the database alone, if it must. */
function refusalOf(
  applied: { name: string }[],
  { description }: Engine,
  migrations: readonly Migration[],
): AppError | undefined {
  const unknown = applied.find(({ name }, index) => name !== migrations[index]?.name);
  if (!unknown) return undefined;
  const writer = applied.length > migrations.length ? 'a newer' : 'a different';
  return new AppError(
    'conflict',
    `${description} was set up by ${writer} Quarterdeck: it has schema version ${applied.length} with the step "${unknown.name}", which this one (schema version ${migrations.length}) does not know. Nothing was changed.`,
    { hint: 'Upgrade Quarterdeck here, or give it another database or QUARTERDECK_HOME.' },
  );
}

/** The error for a process whose open database another has migrated since, if one has. */
export async function supersededError(
  db: Kysely<unknown>,
  engine: Engine,
  migrations: readonly Migration[],
): Promise<AppError | undefined> {
  const refusal = refusalOf(await appliedSteps(db), engine, migrations);
  // As `unavailable`, so that a runner keeps its report and takes it to another coordinator.
  const hint = 'Restart this program, on the version of Quarterdeck that migrated the database.';
  return refusal && unwritableDatabase(refusal.message, hint, undefined);
}

/** Applies what is missing inside the caller's one transaction, so a crash leaves the old schema whole. */
export async function migrate(
  trx: Kysely<unknown>,
  engine: Engine,
  migrations: readonly Migration[],
): Promise<void> {
  await engine.prepare(trx);
  await sql`create table if not exists schema_migrations (
    version integer primary key, name text not null, applied_at text not null)`.execute(trx);
  const applied = await appliedSteps(trx);
  const refusal = refusalOf(applied, engine, migrations);
  if (refusal) throw refusal;

  for (const [index, migration] of migrations.entries()) {
    if (index < applied.length) continue;
    await migration.up(trx, engine.kind);
    await sql`insert into schema_migrations (version, name, applied_at)
      values (${index + 1}, ${migration.name}, ${new Date().toISOString()})`.execute(trx);
  }
  if (applied.length > 0 && applied.length < migrations.length)
    await engine.publish(trx, [{ channel: MIGRATED, payload: String(migrations.length) }]);
}
