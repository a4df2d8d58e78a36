import path from 'node:path';
import { connect, type Connection } from '@quarterdeck/contract-suite';
import { loadSqlite } from '@quarterdeck/database';
import { runBin, startPostgres, temporaryFolder } from '@quarterdeck/testing';
import { type Benchmark, type Defer, type Figure, medians, timedCall } from '../harness.js';

const Sqlite = await loadSqlite();

const PAGES = {
  'the first page': {},
  'high priority': { priority: 'high' },
  'completed, newest first': { status: 'completed', sort: 'created_at' },
};

/** A table for `todo-mcp import`, so that the rows are stored as the server stores them. */
function oldTable(count: number): string {
  const file = path.join(temporaryFolder(), 'old.db');
  new Sqlite(file)
    .exec(
      `create table todos as with recursive n(id) as (select 1 union all select id + 1 from n where id < ${count})
      select id, 'Todo ' || id as title, 'A line about it.' as description, date('2027-01-01', (id * 37 % 700) || ' days') as due_date,
        case id % 3 when 0 then 'low' when 1 then 'medium' else 'high' end as priority, '["work"]' as tags,
        case id % 2 when 0 then 'active' else 'completed' end as status,
        datetime('2026-01-01', id || ' minutes') as created_at, datetime('2026-01-01', id || ' minutes') as updated_at from n`,
    )
    .close();
  return file;
}

async function serverWith(
  defer: Defer,
  count: number,
  database: Record<string, string>,
): Promise<Connection> {
  const env = { QUARTERDECK_HOME: temporaryFolder(), ...database };
  const { status, stderr } = await runBin('todo-mcp', ['import', oldTable(count)], env);
  if (status !== 0) throw new Error(stderr);
  const server = await connect('todo-mcp', { env });
  defer(server.close);
  return server;
}

const benchmark: Benchmark = async (defer) => {
  const postgres = await startPostgres();
  defer(() => postgres.stop());
  const figures: Figure[] = [];
  for (const engine of ['SQLite', 'PostgreSQL']) {
    const database = async (): Promise<Record<string, string>> =>
      engine === 'SQLite' ? {} : { TODO_DATABASE_URL: await postgres.createDatabase() };
    const few = await serverWith(defer, 1000, await database());
    const many = await serverWith(defer, 100_000, await database());
    for (const [name, args] of Object.entries(PAGES)) {
      const ms = await medians(
        { few: () => timedCall(few, 'list_todos', args), many: () => timedCall(many, 'list_todos', args) },
        { warmUp: 50, samples: 200 },
      );
      figures.push({ name: `${engine}: ${name}`, unit: 'ms', value: ms.many, baseline: ms.few, target: 2 });
    }
  }
  return figures;
};
export default benchmark;
