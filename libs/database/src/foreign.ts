import { AppError, messageOf } from '@quarterdeck/base';
import { loadSqlite } from './sqlite/native.js';

type Row = Record<string, unknown>;

async function readPostgres(url: string, table: string, schema?: string): Promise<Row[]> {
  const { default: pg } = await import('pg');
  const client = new pg.Client({
    connectionString: url,
    connectionTimeoutMillis: 10_000,
    query_timeout: 120_000,
  }).on('error', () => undefined);
  try {
    await client.connect();
    if (schema)
      await client.query(
        `select set_config('search_path', concat_ws(',', nullif(current_setting('search_path'), ''), $1::text), false)`,
        [schema],
      );
    // As JSON, a timestamp without a zone stays text; the driver would read it in this machine's zone.
    const { rows } = await client.query<{ row: Row }>(
      `select row_to_json(t) as row from ${pg.escapeIdentifier(table)} t`,
    );
    return rows.map(({ row }) => row);
  } finally {
    await client.end();
  }
}

async function readSqlite(file: string, table: string): Promise<Row[]> {
  const connection = new (await loadSqlite())(file, { readonly: true, fileMustExist: true });
  try {
    return connection.prepare<[], Row>(`select * from "${table.replaceAll('"', '""')}"`).all();
  } finally {
    connection.close();
  }
}

/**
 * All rows of a table in another program's database, which is only read. SQLAlchemy's addresses work too.
 * On PostgreSQL, `schema` is searched after the usual ones.
 */
export async function readForeignTable(address: string, table: string, schema?: string): Promise<Row[]> {
  const url = address.trim().replace(/^(\w+)\+\w+:/, '$1:');
  const hint = 'Give an address such as postgres://user@host/database, or the path of a SQLite file.';
  const isPostgres = /^postgres(ql)?:\/\//i.test(url);
  const file = url.replace(/^sqlite:\/\/\//i, '');
  if (!isPostgres && file.includes('://'))
    throw new AppError('invalid_input', 'The address is neither PostgreSQL nor SQLite.', { hint });
  try {
    return await (isPostgres ? readPostgres(url, table, schema) : readSqlite(file, table));
  } catch (error) {
    if (error instanceof AppError) throw error;
    throw new AppError('upstream', `The table "${table}" cannot be read: ${messageOf(error)}.`, { hint });
  }
}
