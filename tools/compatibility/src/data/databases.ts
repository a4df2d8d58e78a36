import path from 'node:path';
import { loadSqlite } from '@quarterdeck/database';
import type Sqlite from 'better-sqlite3';
import pg from 'pg';
import { DATABASES, type Installation } from './installation.js';

export async function withSqlite<T>(file: string, work: (db: Sqlite.Database) => T): Promise<T> {
  const db = new (await loadSqlite())(file);
  try {
    return work(db);
  } finally {
    db.close();
  }
}

/** Plain SQL that makes the database again. */
export function dumpSqlite(db: Sqlite.Database): string {
  const query = 'select type, name, sql from sqlite_master where sql is not null';
  const objects = db.prepare(query).all() as { type: string; name: string; sql: string }[];
  const rowsOf = (table: string): string[] => {
    const columns = db.prepare('select name from pragma_table_info(?)').pluck().all(table) as string[];
    const values = columns.map((column) => `quote("${column}")`).join(" || ', ' || ");
    const rows = db.prepare(`select ${values} from "${table}"`).pluck().all() as string[];
    return rows.map((row) => `insert into ${table} values (${row})`);
  };
  const tables = objects.filter(({ type, name }) => type === 'table' && name !== 'sqlite_sequence');
  const hasSequences = objects.some(({ name }) => name === 'sqlite_sequence');
  return [
    ...['journal_mode', 'user_version', 'application_id'].map(
      (name) => `pragma ${name} = ${String(db.pragma(name, { simple: true }))}`,
    ),
    'begin',
    ...tables.flatMap(({ name, sql }) => [sql, ...rowsOf(name)]),
    ...(hasSequences ? ['delete from sqlite_sequence', ...rowsOf('sqlite_sequence')] : []),
    // Triggers come after the rows, or they would count each a second time.
    ...objects.filter(({ type }) => type !== 'table').map(({ sql }) => sql),
    'commit;\n',
  ].join(';\n');
}

export async function queryPostgres<Row extends object>(url: string, sql: string): Promise<Row[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query<Row>(sql).finally(() => client.end())).rows;
}

const POSTGRES_SCHEMA = `
  select concat_ws(' ', table_schema, table_name, column_name, data_type, collation_name, is_nullable,
      column_default, identity_generation) as line
    from information_schema.columns where table_schema like 'quarterdeck%'
  union all select indexdef from pg_indexes where schemaname like 'quarterdeck%'
  union all select conrelid::regclass || ' ' || pg_get_constraintdef(oid) from pg_constraint
    where connamespace::regnamespace::text like 'quarterdeck%'
  union all select pg_get_triggerdef(oid) from pg_trigger where not tgisinternal
  union all select pg_get_functiondef(oid) from pg_proc
    where pronamespace::regnamespace::text like 'quarterdeck%'`;

async function sqliteSchema(home: string, name: string): Promise<string[]> {
  const query = 'select sql from sqlite_master where sql is not null';
  const statements = await withSqlite(path.join(home, `${name}.db`), (db) => db.prepare(query).pluck().all());
  return statements.map((statement) => `${name}: ${String(statement)}`);
}

/** Every table, index, constraint and trigger of the three databases, as the engine describes it. */
export async function schemaOf({ databaseUrl, home }: Installation): Promise<string[]> {
  const lines = databaseUrl
    ? (await queryPostgres<{ line: string }>(databaseUrl, POSTGRES_SCHEMA)).map(({ line }) => line)
    : (await Promise.all(DATABASES.map((name) => sqliteSchema(home, name)))).flat();
  return lines.map((line) => line.replace(/\s+/g, ' ').replace(/ ?([(),]) ?/g, '$1')).sort();
}
