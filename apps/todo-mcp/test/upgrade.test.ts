import { Settings } from '@quarterdeck/base';
import { openDatabase } from '@quarterdeck/database';
import { sql } from 'kysely';
import { expect, test } from 'vitest';
import { SETTINGS } from '../src/settings.js';
import { MIGRATIONS } from '../src/store/migrations.js';
import { databaseOptions } from '../src/store/store.js';
import { ENGINES, openList, usePostgres } from './open-list.js';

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
