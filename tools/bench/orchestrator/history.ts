import path from 'node:path';
import { loadSqlite } from '@quarterdeck/database';
import pg from 'pg';

const Sqlite = await loadSqlite();

const COUNTED_COLUMNS = ['seq', 'id'];

/**
 * Copies a database's one finished session, with its run and events, until there are `total`.
 * Making each through the API would take minutes. The copies' ids are scattered like real ones.
 */
export async function multiplySession(env: Record<string, string>, total: number): Promise<void> {
  const url = env.ORCHESTRATOR_DATABASE_URL;
  const client = url
    ? new pg.Client({ connectionString: url, options: '-c search_path=quarterdeck_orchestrator' })
    : undefined;
  const file = url ? undefined : new Sqlite(path.join(env.QUARTERDECK_HOME!, 'orchestrator.db'));
  const execute = async (sql: string): Promise<unknown> => file?.exec(sql) ?? client?.query(sql);
  const firstRow = async (table: string): Promise<Record<string, unknown>> =>
    file?.prepare(`select * from ${table}`).get() ?? (await client?.query(`select * from ${table}`))?.rows[0];
  await client?.connect();
  try {
    const { session_id, run_id } = await firstRow('runs');
    await execute(`create temporary table copies as
      with recursive numbers (n) as (select 2 union all select n + 1 from numbers where n < ${total})
      select n, cast(100000000000 + cast(n as bigint) * 2654435761 % 899999999989 as text) as tag from numbers`);
    for (const table of ['sessions', 'runs', 'events']) {
      const columns = Object.entries(await firstRow(table)).filter(
        ([name]) => !COUNTED_COLUMNS.includes(name),
      );
      const values = columns.map(([name, value]) =>
        /(ses|run)_[0-9a-f]{12}/.test(String(value))
          ? `replace(replace(${name}, '${session_id}', 'ses_' || tag), '${run_id}', 'run_' || tag)`
          : name,
      );
      await execute(`create temporary table original_${table} as select * from ${table};
        insert into ${table} (${columns.map(([name]) => name).join(', ')})
        select ${values.join(', ')} from copies, original_${table} order by n`);
    }
    // What the database would have done by itself while so many sessions gathered.
    for (const chore of url ? ['vacuum analyze', 'checkpoint'] : ['pragma wal_checkpoint(truncate)'])
      await execute(chore);
  } finally {
    file?.close();
    await client?.end();
  }
}
