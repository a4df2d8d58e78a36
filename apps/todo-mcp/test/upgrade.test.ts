import fs from 'node:fs';
import { Settings } from '@quarterdeck/base';
import { loadSqlite, openDatabase } from '@quarterdeck/database';
import { sql } from 'kysely';
import pg from 'pg';
import { expect, test } from 'vitest';
import { SETTINGS } from '../src/settings.js';
import { MIGRATIONS } from '../src/store/migrations.js';
import { databaseOptions } from '../src/store/store.js';
import { ENGINES, openList, usePostgres } from './open-list.js';
import { openTeam } from './open-team.js';

usePostgres();

// The recording in tools/compatibility checks the released fields. This checks what the new ones say of old todos.
test.each(ENGINES)(
  'on %s, todos of the first schema are ready, and their completion has no time',
  async (engine) => {
    const { env, call, titles } = await openList(engine);
    const settings = new Settings({ program: 'todo-mcp', specs: SETTINGS, env });
    const old = await openDatabase({ ...databaseOptions(settings), migrations: MIGRATIONS.slice(0, 1) });
    await old.write(async (trx) => {
      for (const status of ['active', 'completed']) {
        await sql`insert into todos (title, priority, status, created_at, updated_at, shelf, title_key, description_key, due_order, priority_order)
        values (${status}, 'low', ${status}, '2026-01-01T10:00:00.000Z', '2026-01-07T10:00:00.000Z', ${status}, ${status}, '', 0, 3)`.execute(
          trx,
        );
        await sql`insert into todo_counts values (${status}, 'low', 1)`.execute(trx);
      }
    });
    await old.close();

    expect(await titles({ ready: true })).toEqual(['active']);
    expect(await call('list_todos', { completed_from: '2026-01-05' })).toMatchObject({
      status: 'warning',
      message: expect.stringContaining('1 completed todo whose time of completion is not known'),
    });
    expect((await call('list_todos', { completed_from: '2026-01-08' })).status).toBe('ok');
    expect((await call('update_todo', { id: 2, status: 'completed' })).data.todo).toMatchObject({
      completed_at: null,
      recurrence: null,
      parent_id: null,
      blocked_by: [],
    });
  },
);

async function restoreRelease({ TODO_DATABASE_URL: url, QUARTERDECK_HOME: home }) {
  const file = `../../../tools/compatibility/releases/b2c9535/${url ? 'postgres' : 'sqlite'}/todo.sql`;
  const dump = fs.readFileSync(new URL(file, import.meta.url), 'utf8');
  if (url) {
    const client = new pg.Client(url);
    await client.connect();
    await client.query(dump).finally(() => client.end());
  } else {
    fs.mkdirSync(home, { recursive: true });
    new (await loadSqlite())(`${home}/todo.db`).exec(dump).close();
  }
}

test.each(ENGINES)("on %s, the todos that b2c9535 stored are the operator's", async (engine) => {
  const { list, alice, admin } = await openTeam(engine);
  await restoreRelease(list.env);
  expect(await alice.titles({ status: 'all' })).toEqual([0]);
  expect((await alice.call('delete_todo', { id: 1 })).error.code).toBe('not_found');
  expect((await alice.add('new', { tags: ['home'] })).id).toBe(13);
  expect(await list.titles({ owner: 'operator' })).toHaveLength(6);
  expect(await list.titles()).toHaveLength(7);
  expect(await admin.titles({ owner: 'operator', tags: ['home'] })).toEqual([
    2,
    'Call Frau Müller',
    'ärger with the boiler',
  ]);
});

test.each(ENGINES)('on %s, adding owners keeps the history, and gives no id twice', async (engine) => {
  const { env, call, add } = await openList(engine);
  const settings = new Settings({ program: 'todo-mcp', specs: SETTINGS, env });
  const old = await openDatabase({ ...databaseOptions(settings), migrations: MIGRATIONS.slice(0, 2) });
  await old.write(async (trx) => {
    for (const title of ['kept', 'removed']) {
      await sql`insert into todos (title, priority, status, created_at, updated_at, shelf, title_key, description_key, due_order, priority_order)
        values (${title}, 'low', 'active', '2026-01-01T10:00:00.000Z', '2026-01-07T10:00:00.000Z', 'active', ${title}, '', 0, 3)`.execute(
        trx,
      );
    }
    await sql`delete from todos where id = 2`.execute(trx);
    await sql`insert into todo_changes (todo_id, made_at, undo) values (1, '', '{"columns":{"title":"first"}}')`.execute(
      trx,
    );
  });
  await old.close();

  expect((await add('new')).id).toBe(3);
  expect((await call('undo_todo_change', { id: 1 })).data.todo.title).toBe('first');
});
