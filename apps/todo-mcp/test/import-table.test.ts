import { openServer } from '@quarterdeck/contract-suite';
import { loadSqlite } from '@quarterdeck/database';
import { cleanEnvironment, runBin, temporaryFolder } from '@quarterdeck/testing';
import pg from 'pg';
import { describe, expect, test } from 'vitest';
import { server } from '../src/server.js';
import { ENGINES, openList, postgres, runInProcess, usePostgres } from './open-list.js';
import { exportedTodos, fillList } from './transfer.js';

const Sqlite = await loadSqlite();

usePostgres();

async function oldPostgres(rows) {
  const url = await postgres.createDatabase();
  const client = new pg.Client(url);
  await client.connect();
  await client.query(`create table todos (id serial primary key, title varchar(200), description varchar(2000), due_date timestamp,
    priority text, tags json, status text, created_at timestamp, updated_at timestamp); insert into todos values ${rows}`);
  await client.end();
  return url.replace('postgres:', 'postgresql+psycopg2:');
}

function oldSqlite(rows) {
  const file = `${temporaryFolder()}/old.db`;
  new Sqlite(file)
    .exec(
      `create table todos (id, title, description, due_date, priority, tags, status, created_at, updated_at); insert into todos values ${rows}`,
    )
    .close();
  return `sqlite:///${file}`;
}

const OLD_ROWS = `(7, 'Pay rent', 'By transfer', '2026-03-01 09:00:00', 'HIGH', '["Home"]', 'ACTIVE', '2026-01-01 10:00:00.123456', '2026-01-02 10:00:00'),
  (9, 'Old', null, null, 'low', 'null', 'completed', '2026-01-01 11:00:00', '2026-01-01 11:00:00')`;

describe.each(ENGINES)('on %s', (engine) => {
  const open = (more) => openList(engine, more);

  test.each([oldPostgres, oldSqlite])('imports from %o once, keeping ids and times', async (source) => {
    const { call, add, run } = await open();
    const url = await source(OLD_ROWS);
    expect(await run('import', url)).toEqual({ status: 0, output: 'Imported 2 todos.\n' });
    expect((await run('import', url)).output).toBe('Imported 0 todos. Skipped 2 imported earlier.\n');
    expect((await call('list_todos', { status: 'all' })).data.todos).toMatchObject([
      {
        id: 7,
        description: 'By transfer',
        due_date: '2026-03-01T09:00:00.000Z',
        priority: 'high',
        tags: ['home'],
        created_at: '2026-01-01T10:00:00.123Z',
      },
      { id: 9, tags: null, status: 'completed' },
    ]);
    expect((await add('next')).id).toBeGreaterThan(9);
  });

  test('a todo deleted in a list of our own stays deleted in its copy', async () => {
    const env = cleanEnvironment({ QUARTERDECK_HOME: temporaryFolder() });
    const old = openServer(server, env);
    for (const title of ['kept', 'gone']) await old.call('create_todo', { title });
    await old.call('delete_todo', { id: 2 });
    await old.close();
    const { run, titles } = await open();
    await run('import', `${env.QUARTERDECK_HOME}/todo.db`);
    expect([await titles(), await titles({ status: 'deleted' })]).toEqual([['kept'], ['gone']]);
  });

  test('an import leaves present todos alone, and a bad row stops it whole', async () => {
    const { add, run, titles } = await open();
    await add('mine');
    const bad = await run(
      'import',
      oldSqlite(
        `${OLD_ROWS}, (10, 'x', null, 'soon', 'low', null, 'active', '2026-01-01 11:00', '2026-01-01 11:00')`,
      ),
    );
    expect(bad).toEqual({ status: 1, output: expect.stringContaining('Row 10: due_date') });
    expect(await titles()).toEqual(['mine']);
    expect((await run('import', oldSqlite(OLD_ROWS.replace('(7', '(1')))).output).toContain('under new ids');
    expect(await titles()).toEqual(['Pay rent', 'mine']);
  });

  test('a read-only list takes no import', async () => {
    const { run, titles } = await open();
    expect(await run('--read-only', 'import', oldSqlite(OLD_ROWS))).toEqual({
      status: 1,
      output: expect.stringContaining('read-only'),
    });
    expect(await titles({ status: 'all' })).toEqual([]);
  });

  test("an imported date ends with the user's day", async () => {
    const { add, run, titles } = await open({ TZ: 'Asia/Tokyo' });
    await run('import', oldSqlite(OLD_ROWS.replace('2026-03-01 09:00:00', '2026-03-01')));
    await add('Next morning', { due_date: '2026-03-02T08:00' });
    expect(await titles()).toEqual(['Pay rent', 'Next morning']);
  });

  test('repeats, links and times of completion come along from a list of our own', async () => {
    const [old, list] = [await openList('SQLite'), await open()];
    await fillList(old);
    const file = `${old.env.QUARTERDECK_HOME}/todo.db`;
    expect((await list.run('import', file, '--dry-run')).output).toMatch(/^Would import 7 todos.\n/);
    expect((await list.run('import', file)).output).toBe('Imported 7 todos.\n');
    expect(await exportedTodos(list)).toEqual(
      (await exportedTodos(old)).map((todo) => ({ ...todo, origin: `${todo.id} ${todo.created_at}` })),
    );
  });
});

test.each(['password', 'postgres', 'user', 'host'])(
  'the hint of an import is readable with the password %s',
  async (password) => {
    const env = cleanEnvironment({
      TODO_DATABASE_URL: 'sqlite://',
      DATABASE_URL: `postgres://u:${password}@127.0.0.1:1/unused`,
    });
    const { status, output } = await runInProcess(env, 'import', `${temporaryFolder()}/x.json`);
    expect([status, output]).toEqual([1, expect.stringMatching(/Next: .*postgres:\/\/user.*SQLite file/)]);
    expect(output).not.toContain('[redacted]');
  },
);

test.each([oldPostgres, oldSqlite])('deeply nested tags in %o are refused by their row', async (source) => {
  const url = await source(OLD_ROWS.replace('["Home"]', '['.repeat(8000) + ']'.repeat(8000)));
  expect(await runInProcess(cleanEnvironment(), 'import', url)).toEqual({
    status: 1,
    output: expect.stringMatching(/1 row does not fit.\nRow 7: tags/),
  });
});

test("importing the list's own file adds nothing", async () => {
  const env = cleanEnvironment();
  await runBin('todo-mcp', ['add', 'Mine'], env);
  expect((await runBin('todo-mcp', ['import', `${env.QUARTERDECK_HOME}/todo.db`], env)).stdout).toContain(
    'Imported 0 todos.',
  );
});

test('a list of our own is read from its schema in PostgreSQL', async () => {
  const [old, list] = [await openList('PostgreSQL'), await openList('SQLite')];
  await fillList(old);
  await list.run('import', old.env.TODO_DATABASE_URL);
  const withoutOrigins = async (of) => (await exportedTodos(of)).map((todo) => ({ ...todo, origin: null }));
  expect(await withoutOrigins(list)).toEqual(await withoutOrigins(old));
});
