import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ENGINES, openList, usePostgres } from './open-list.js';

usePostgres();

describe.each(ENGINES)('on %s', (engine) => {
  test('a todo is ready once its blockers and sub-tasks are out of the way', async () => {
    const { add, call, titles } = await openList(engine);
    await add('Move');
    await add('Pack', { parent_id: 1 });
    expect(await add('Load', { parent_id: 1, blocked_by: [2] })).toMatchObject({
      parent_id: 1,
      blocked_by: [2],
      open_blockers: [2],
    });
    expect([
      await titles({ ready: true }),
      await titles({ ready: false }),
      await titles({ parent_id: 1 }),
    ]).toEqual([['Pack'], ['Move', 'Load'], ['Pack', 'Load']]);
    expect((await call('update_todo', { id: 2, status: 'completed' })).message).toContain(
      'Now ready: 3 "Load".',
    );
    expect(await call('update_todo', { id: 1, status: 'completed' })).toMatchObject({
      status: 'warning',
      message: 'Completed todo 1 "Move". It was still waiting for 1 sub-task.',
    });
    expect(await call('delete_todo', { id: 1 })).toMatchObject({
      status: 'warning',
      message: expect.stringContaining('1 active sub-task'),
    });
    expect((await call('update_todo', { id: 3, parent_id: 0, blocked_by: [] })).data.todo).toMatchObject({
      parent_id: null,
      blocked_by: [],
    });
    expect((await call('list_todos', { ready: true, status: 'completed' })).error.code).toBe('invalid_input');
  });

  test('a cycle is refused by name, and so is a link to nothing', async () => {
    const { add, call, titles } = await openList(engine);
    await add('A');
    await add('B', { blocked_by: [1] });
    await add('C', { parent_id: 2 });
    await add('D');
    await call('delete_todo', { id: 4 });
    for (const [args, cause] of [
      [{ id: 1, blocked_by: [1] }, 'todo 1 "A" is blocked by 1 "A"'],
      [{ id: 1, blocked_by: [2] }, 'todo 1 "A" is blocked by 2 "B", which is blocked by 1 "A"'],
      [
        { id: 2, parent_id: 3 },
        'todo 2 "B" waits for its sub-task 3 "C", which waits for its sub-task 2 "B"',
      ],
      [{ id: 3, blocked_by: [2] }, 'todo 3 "C" is blocked by 2 "B", which waits for its sub-task 3 "C"'],
      [{ id: 1, blocked_by: [9] }, 'No todo has the id 9'],
      [{ id: 1, parent_id: 4 }, 'Todo 4 is deleted'],
    ])
      expect(
        (await call('update_todo', { title: args.id === 3 ? 'C' : undefined, ...args })).error.message,
      ).toContain(cause);
    expect(
      (await call('create_todo', { title: 'E', parent_id: 1, blocked_by: [2] })).error.message,
    ).toContain('cycle');
    expect(await titles({ ready: true })).toEqual(['A', 'C']);
  });

  test('two callers cannot each add half of a cycle', async () => {
    const { add, call } = await openList(engine);
    for (const title of 'abcdefghij') await add(title);
    const replies = await Promise.all(
      [1, 2, 3, 4, 5, 6, 7, 8, 9, 10].map((id) =>
        call('update_todo', { id, blocked_by: [id % 2 ? id + 1 : id - 1] }),
      ),
    );
    expect(replies.filter(({ success }) => success)).toHaveLength(5);
  });

  test('`ready` agrees with the todos themselves after any changes at once', async () => {
    const { add, call, titles } = await openList(engine);
    for (const title of 'abcdef') await add(title, title === 'a' && { recurrence: 'daily' });
    const id = fc.integer({ min: 1, max: 7 });
    const ids = fc.uniqueArray(id, { minLength: 1, maxLength: 2 });
    const fields = {
      ids,
      status: fc.constantFrom('active', 'completed', 'archived'),
      priority: fc.constantFrom('low', 'high'),
      parent_id: fc.nat(7),
      blocked_by: fc.array(id, { maxLength: 2 }),
    };
    const change = fc.oneof(
      fc.tuple(
        fc.constantFrom('delete_todo', 'restore_todo', 'restore_todo', 'undo_todo_change'),
        fc.record({ ids }),
      ),
      {
        weight: 2,
        arbitrary: fc.tuple(fc.constant('update_todo'), fc.record(fields, { requiredKeys: ['ids'] })),
      },
    );
    const property = fc.asyncProperty(fc.array(change, { maxLength: 8 }), async (changes) => {
      for (const { error } of await Promise.all(changes.map(([tool, args]) => call(tool, args))))
        expect(['not_found', 'conflict', 'invalid_input', undefined]).toContain(error?.code);
      const active = (await call('list_todos', {})).data.todos;
      const waits = (todo) =>
        active.some((other) => todo.blocked_by.includes(other.id) || other.parent_id === todo.id);
      for (const ready of [true, false]) {
        const expected = active.filter((todo) => waits(todo) !== ready);
        expect(await titles({ ready })).toEqual(expected.map(({ title }) => title));
        expect(await titles({ ready, priority: 'high' })).toHaveLength(
          expected.filter(({ priority }) => priority === 'high').length,
        );
      }
      expect(active.map((todo) => Boolean(todo.open_blockers ?? todo.open_subtasks))).toEqual(
        active.map(waits),
      );
    });
    await fc.assert(property, { seed: 1, numRuns: engine === 'SQLite' ? 40 : 15 });
  });
});
