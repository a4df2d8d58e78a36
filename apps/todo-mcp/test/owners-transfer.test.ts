import { parse } from 'csv-parse/sync';
import { describe, expect, test } from 'vitest';
import { ENGINES, usePostgres } from './open-list.js';
import { openTeam } from './open-team.js';
import { exportedTodos, exportOf, exportText, importText, refusalOf, runPiped } from './transfer.js';

usePostgres();

const uuid = (n) => `00000000-0000-4000-8000-00000000000${n}`;
const taskFile = (n, more) =>
  JSON.stringify([
    { uuid: uuid(n), description: `t${n}`, status: 'pending', entry: '20300101T100000Z', ...more },
  ]);

describe.each(ENGINES)('on %s', (engine) => {
  test('owners survive an export, and an import of the database', async () => {
    const { list, alice, bob } = await openTeam(engine);
    await list.add('o');
    await alice.add('a');
    await alice.add('child', { parent_id: 2 });
    await bob.add('b');
    const text = await exportText(list);
    expect(JSON.parse(text).todos.map(({ owner }) => owner)).toEqual([undefined, 'alice', 'alice', 'bob']);

    const copy = await openTeam(engine);
    expect(await importText(copy.list, text)).toBe(
      'Imported 4 todos from an export for operator, alice, bob.\n',
    );
    expect(await exportText(copy.list)).toBe(text);
    expect(await copy.alice.titles({ ready: true })).toEqual([1, 'child']);

    const other = await openTeam('SQLite');
    await other.list.run('import', list.env.TODO_DATABASE_URL ?? `${list.env.QUARTERDECK_HOME}/todo.db`);
    expect([await other.bob.titles(), await other.alice.titles()]).toEqual([
      [1, 'b'],
      [2, 'a', 'child'],
    ]);
  });

  test("one person's export holds only theirs, and can be imported for another", async () => {
    const { list, alice, bob } = await openTeam(engine);
    await alice.add('a');
    await bob.add('b');
    await alice.add('after', { blocked_by: [1] });
    const text = await exportText(list, '--owner', 'alice');
    expect(await importText(list, text)).toContain('Skipped 2');
    expect(await importText(list, text, '--owner', 'bob')).toBe(
      'Imported 2 todos from an export for bob, under new ids.\n',
    );
    expect((await bob.call('list_todos', { ready: false })).data.todos).toMatchObject([
      { id: 5, blocked_by: [4] },
    ]);
    expect(await exportText(list, '--owner', 'alice')).toBe(text);
  });

  test('two people import the same file once each, and links reach only their own', async () => {
    const { list, alice, bob } = await openTeam(engine);
    for (const owner of ['alice', 'bob']) {
      expect(await importText(list, taskFile(1), '--owner', owner)).toContain('Imported 1 todo');
      expect(await importText(list, taskFile(1), '--owner', owner)).toContain('Skipped 1');
    }
    for (const owner of ['alice', 'carol'])
      await importText(list, taskFile(2, { depends: [uuid(1)] }), '--owner', owner);
    expect((await exportedTodos(list)).map(({ blocked_by }) => blocked_by)).toEqual([[], [], [1], []]);
    expect([await alice.titles(), await bob.titles()]).toEqual([
      [2, 't1', 't2'],
      [1, 't1'],
    ]);

    const copy = await openTeam(engine);
    await importText(copy.list, await exportText(list));
    expect(await exportText(copy.list)).toBe(await exportText(list));
    const { stdout, stderr } = await runPiped(list, ['export', '--format', 'taskwarrior']);
    expect(new Set(JSON.parse(stdout).map((task) => task.uuid)).size).toBe(4);
    expect(stderr).toContain('Owner, dropped (4)');
  });
});

test.each([
  [[{ id: 1, owner: 'a', parent_id: 2 }, { id: 2 }], [], 'todo 1 of a is linked to todo 2 of operator'],
  [[{ id: 1, owner: 'a', blocked_by: [2] }, { id: 2 }], [], 'todo 1 of a is linked'],
  [[{ id: 1, owner: 'a', next_id: 2 }, { id: 2 }], [], 'todo 1 of a is linked'],
  [[{ id: 1, owner: 'a' }, { id: 2 }], ['--owner', 'b'], 'these belong to a, operator'],
  [[{ id: 1, owner: '' }], [], 'must be a name'],
])('an import refuses owners of case %#', async (todos, flags, cause) => {
  expect(await refusalOf((await openTeam('SQLite')).list, exportOf(todos), ...flags)).toContain(cause);
});

test('a blank owner is refused, and one without todos is named', async () => {
  const { list } = await openTeam('SQLite');
  for (const verb of [['export'], ['import', '-']])
    expect(await runPiped(list, [...verb, '--owner', ''], 'x')).toMatchObject({ status: 2, stdout: '' });
  expect((await runPiped(list, ['export', '--owner', 'alcie'])).stderr).toContain('no todo belongs to alcie');
});

test("the CSV names owners once a todo is not the operator's", async () => {
  const { list, alice } = await openTeam('SQLite');
  const owners = async () =>
    parse(await exportText(list, '--format', 'csv'), { bom: true, columns: true }).map(({ owner }) => owner);
  await list.add('o');
  expect(await owners()).toEqual([undefined]);
  await alice.add('a');
  expect(await owners()).toEqual(['operator', 'alice']);
});
