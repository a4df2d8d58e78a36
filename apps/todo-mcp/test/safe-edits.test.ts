import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ENGINES, openList, setNow, usePostgres } from './open-list.js';

usePostgres();

describe.each(ENGINES)('on %s', (engine) => {
  async function open(more) {
    const list = await openList(engine, more);
    return {
      ...list,
      update: (id, args) => list.call('update_todo', { id, ...args }),
      undo: (id) => list.call('undo_todo_change', { id }),
    };
  }

  test('tags that are added and removed at once all count', async () => {
    const { add, update, titles } = await open({ MCP_AUTH_TOKEN: 'k3y-42' });
    await add('a', { tags: ['old', 'kept', 'k3y-42'] });
    await Promise.all(
      [{ add_tags: ['X'] }, { add_tags: ['y', 'kept'] }, { remove_tags: ['OLD', 'absent'] }].map((args) =>
        update(1, args),
      ),
    );
    expect(await titles({ tags: ['x', 'y', 'kept', 'k3y-42'] })).toEqual(['a']);
    expect((await update(1, { remove_tags: ['[redacted]'] })).data.todo.tags.sort()).toEqual([
      'kept',
      'x',
      'y',
    ]);
    for (const args of [
      { add_tags: ['z'], remove_tags: ['z'] },
      { add_tags: Array.from({ length: 48 }, (_, n) => `t${n}`) },
    ])
      expect((await update(1, args)).error.code).toBe('invalid_input');
  });

  test('create_todos stores many or none', async () => {
    const { call, titles } = await open();
    for (const bad of [{ due_date: 'soon' }, { recurrence: 'often' }, { blocked_by: [7] }, { title: ' ' }]) {
      const { error } = await call('create_todos', { todos: [{ title: 'a' }, { title: 'b', ...bad }] });
      expect(error.message).toContain('todos.1');
    }
    expect(await titles()).toEqual([]);
    const todos = Array.from({ length: 100 }, (_, n) => ({ title: `${n}`, description: 'x'.repeat(2000) }));
    const { data, status } = await call('create_todos', { todos });
    expect([status, data.ids.length, data.todos[3]]).toMatchObject([
      'ok',
      100,
      { id: data.ids[3], title: '3' },
    ]);
  });

  test('a hundred todos with usual titles are one page', async () => {
    const { call, titles } = await open();
    const todos = Array(100).fill({ title: 'x'.repeat(80), due_date: '2099-01-01', tags: ['home', 'work'] });
    await call('create_todos', { todos });
    expect(await titles({ limit: 100 })).toHaveLength(100);
  });

  test('undoing a completion removes its next, and completing makes one again', async () => {
    const { add, update, undo, titles } = await open();
    await add('Rent', { due_date: '2099-01-31', recurrence: 'monthly', tags: ['home'] });
    await update(1, { status: 'completed' });
    await update(1, { status: 'completed' });
    expect((await undo(2)).error.hint).toContain('Completing todo 1 made it');
    expect(await undo(1)).toMatchObject({
      message: 'Undid completing todo 1 "Rent". That removes its next repeat, todo 2.',
      data: { todo: { status: 'active', completed_at: null } },
    });
    expect([await titles({ status: 'all', tags: ['home'] }), await titles({ status: 'deleted' })]).toEqual([
      ['Rent'],
      [],
    ]);
    expect((await update(1, { status: 'completed' })).data.next).toMatchObject({
      id: 3,
      due_date: '2099-02-28',
    });
  });

  test('a next that has been worked on is not lost to an undo', async () => {
    const { add, call, update, undo } = await open();
    await add('Rent', { recurrence: 'monthly' });
    await update(1, { status: 'completed' });
    await add('Other');
    for (const [id, args] of [
      [2, { description: 'New account' }],
      [2, { status: 'completed' }],
      [3, { blocked_by: [2] }],
      [3, { parent_id: 2 }],
    ]) {
      await update(id, args);
      expect((await undo(1)).error).toMatchObject({
        code: 'conflict',
        message: expect.stringContaining('made todo 2'),
      });
      await undo(id);
    }
    await update(3, { blocked_by: [2] });
    await update(3, { blocked_by: [] });
    expect((await undo(1)).status).toBe('ok');
    expect((await undo(3)).data.todo.blocked_by).toEqual([]);
    expect((await call('undo_todo_change', {})).error.hint).toContain('todo 3');
  });

  test('an undo can be previewed, and held to the change that its caller saw', async () => {
    const { add, call, update, titles } = await open();
    const { updated_at } = await add('a', { recurrence: 'daily' });
    setNow('2099-01-01T00:00Z');
    const { todo } = (await update(1, { status: 'completed' })).data;
    expect((await call('undo_todo_change', { id: 1, dry_run: true })).data).toEqual({
      todo,
      effect: 'Undo completing todo 1 "a". That removes its next repeat, todo 2.',
    });
    expect((await call('undo_todo_change', { id: 1, updated_at })).error.code).toBe('conflict');
    expect(await titles({ status: 'all', ids: [1, 2, 3] })).toHaveLength(2);
    await call('undo_todo_change', { id: 1, updated_at: todo.updated_at });
    expect(await titles({ status: 'all', ids: [2] })).toEqual([]);
    expect((await update(1, { title: 'a' })).message).toBe('Todo 1 "a" needed no change.');
  });

  test('undoing a change of several leaves alone those that it had left alone', async () => {
    const { add, call, titles } = await open();
    await add('a', { priority: 'high' });
    await add('b');
    await call('update_todo', { ids: [1, 2], priority: 'high' });
    await call('undo_todo_change', { ids: [1, 2] });
    expect([await titles(), await titles({ priority: 'high' })]).toEqual([['a', 'b'], ['a']]);
  });

  test('an undo that would make a cycle is refused, and can be made later', async () => {
    const { add, update, undo } = await open();
    await add('a');
    await add('b', { blocked_by: [1] });
    await update(2, { blocked_by: [] });
    await update(1, { blocked_by: [2] });
    expect((await undo(2)).message).toContain('cycle');
    await undo(1);
    expect((await undo(2)).data.todo.blocked_by).toEqual([1]);
  });

  test('undoing any changes, one by one, gives back each earlier list', async () => {
    const { add, call, undo } = await open();
    for (const title of 'abc') await add(title, { recurrence: 'weekly', due_date: '2099-01-01' });
    const state = async () => {
      const pages = await Promise.all(
        ['all', 'deleted'].map((status) => call('list_todos', { status, sort: 'created_at' })),
      );
      return JSON.stringify(
        pages.map(({ data }) => data),
        (key, value) => (key === 'updated_at' ? undefined : value),
      );
    };
    const id = fc.integer({ min: 1, max: 3 });
    const fields = {
      id,
      title: fc.constantFrom('x', 'y'),
      status: fc.constantFrom('active', 'completed', 'archived'),
      due_date: fc.constantFrom('', '2099-02-02', '2099-03-03T10:00'),
      recurrence: fc.constantFrom('', 'daily'),
      add_tags: fc.subarray(['p', 'q']),
      blocked_by: fc.array(id, { maxLength: 1 }),
    };
    const change = fc.oneof(
      fc.tuple(fc.constantFrom('delete_todo', 'restore_todo'), fc.record({ id })),
      fc.tuple(fc.constant('update_todo'), fc.record(fields, { requiredKeys: ['id', 'title'] })),
    );
    const property = fc.asyncProperty(fc.array(change, { maxLength: 6 }), async (changes) => {
      const earlier = [];
      for (const [tool, args] of changes) {
        const before = await state();
        await call(tool, args);
        if ((await state()) !== before) earlier.unshift([args.id, before]);
      }
      for (const [id, before] of earlier)
        expect([(await undo(id)).status, await state()]).toEqual(['ok', before]);
    });
    await fc.assert(property, { seed: 1, numRuns: engine === 'SQLite' ? 25 : 8 });
  });

  test('a todo keeps its last twenty changes, and undoing its adding deletes it', async () => {
    const { add, update, undo, titles } = await open();
    await add('0');
    await add('other');
    for (let n = 1; n <= 22; n++) await update(1, { title: `${n}` });
    for (let n = 0; n < 20; n++) await undo(1);
    expect((await undo(1)).error.hint).toContain('last 20 changes');
    expect((await undo(2)).message).toBe('Undid adding todo 2 "other". That deletes it.');
    expect([await titles(), await titles({ status: 'deleted' })]).toEqual([['2'], ['other']]);
  });
});
