import { Settings } from '@quarterdeck/base';
import { loadSqlite } from '@quarterdeck/database';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { SETTINGS } from '../src/settings.js';
import { findTodos } from '../src/store/finder.js';
import { Store } from '../src/store/store.js';
import { ENGINES, setNow, usePostgres } from './open-list.js';
import { openTeam } from './open-team.js';
import { exportOf, importText } from './transfer.js';

usePostgres();

const NOW = '2031-02-03T10:00:00Z';

/** Every way to name a todo, beside one of the caller's own. */
const callsNaming = (id, own) => [
  ...['delete_todo', 'restore_todo', 'undo_todo_change'].flatMap((tool) => [
    [tool, { id }],
    [tool, { ids: [own, id] }],
  ]),
  ['delete_todo', { id, dry_run: true }],
  ['undo_todo_change', { id, dry_run: true }],
  ['undo_todo_change', { id, updated_at: 'earlier' }],
  ['update_todo', { id, title: 'x' }],
  ['update_todo', { ids: [own, id], status: 'completed' }],
  ['update_todo', { id: own, parent_id: id }],
  ['update_todo', { id: own, blocked_by: [id] }],
  ['create_todo', { title: 'x', parent_id: id }],
  ['create_todo', { title: 'x', blocked_by: [own, id] }],
  ['create_todos', { todos: [{ title: 'x' }, { title: 'y', parent_id: id }] }],
  ['list_todos', { parent_id: id }],
];

describe.each(ENGINES)('on %s', (engine) => {
  test("another's id gets the reply of one that never existed", async () => {
    const { list, alice, bob } = await openTeam(engine);
    await alice.add('mine');
    const replies = async (id) => {
      const all = [];
      for (const [tool, args] of callsNaming(id, 1)) all.push(await alice.call(tool, args));
      return all;
    };
    const unknown = [await replies(2), await replies(3)];
    expect(new Set(unknown.flat().map(({ error }) => error.code))).toEqual(new Set(['not_found']));

    await bob.add('active');
    await bob.add('deleted');
    await bob.call('delete_todo', { id: 3 });
    const before = await list.run('export');
    expect([await replies(2), await replies(3)]).toEqual(unknown);
    expect(await alice.titles({ ids: [1, 2, 3] })).toEqual([1, 'mine']);
    expect(await list.run('export')).toEqual(before);
  });

  test("an admin sees all, is told whose each is, and can list one owner's", async () => {
    const { list, alice, bob, admin } = await openTeam(engine);
    expect(await list.add('o', { tags: ['t'] })).not.toHaveProperty('owner');
    expect(await alice.add('a', { tags: ['t'] })).not.toHaveProperty('owner');
    await bob.add('b', { tags: ['t'] });
    await admin.add('r');
    const { data } = await admin.call('list_todos');
    expect([data.total_count, ...data.todos.map(({ owner }) => owner)]).toEqual([
      4,
      'operator',
      'alice',
      'bob',
      undefined,
    ]);
    expect(await admin.titles({ owner: 'bob' })).toEqual([1, 'b']);
    expect(await admin.titles({ owner: 'operator', tags: ['t'] })).toEqual([1, 'o']);
    expect(await admin.titles({ owner: 'bob', keyword: 'a' }, 'search_todos')).toEqual([0]);
    expect((await admin.call('delete_todo', { id: 3, dry_run: true })).data.effect).toBe(
      'Delete todo 3 "b" of bob.',
    );

    expect(await alice.titles({ owner: 'alice' })).toEqual([1, 'a']);
    const refusal = await alice.call('list_todos', { owner: 'bob' });
    expect(refusal.error.code).toBe('forbidden');
    expect(await alice.call('list_todos', { owner: 'nobody' })).toEqual(refusal);
  });

  test('not even an admin links the todos of two owners', async () => {
    const { alice, bob, admin } = await openTeam(engine);
    await alice.add('a');
    await bob.add('b');
    for (const [tool, args, reason] of [
      ['update_todo', { id: 1, parent_id: 2 }, 'todo 2 belongs to bob, and todo 1 to alice'],
      ['update_todo', { id: 1, blocked_by: [2] }, 'todo 2 belongs to bob, and todo 1 to alice'],
      ['create_todo', { title: 'x', blocked_by: [2] }, 'bob, and the new todo to root'],
      ['create_todo', { title: 'x', parent_id: 1, blocked_by: [2] }, 'bob, and the new todo to alice'],
      ['create_todos', { todos: [{ title: 'x' }, { title: 'y', blocked_by: [1] }] }, 'todos.1 ("y"): A link'],
    ])
      expect(await admin.call(tool, args)).toMatchObject({
        error: { code: 'conflict' },
        message: expect.stringContaining(reason),
      });
    expect(await admin.titles({ ready: true })).toEqual([2, 'a', 'b']);
  });

  test("a sub-task, a repeat and an undone deletion stay the owner's when an admin acts", async () => {
    const { alice, bob, admin } = await openTeam(engine);
    await alice.add('parent');
    await bob.add('daily', { recurrence: 'every day' });
    await admin.call('create_todos', { todos: [{ title: 'child', parent_id: 1 }, { title: 'own' }] });
    expect((await admin.call('update_todo', { id: 2, status: 'completed' })).data.next.owner).toBe('bob');
    await admin.call('delete_todo', { ids: [3, 5] });
    expect((await alice.call('undo_todo_change')).error.hint).toMatch(/^[^5]*3\.$/);
    await admin.call('undo_todo_change', { id: 3 });
    await bob.call('undo_todo_change', { id: 5 });
    expect(await alice.titles()).toEqual([2, 'parent', 'child']);
    expect(await bob.titles()).toEqual([1, 'daily']);
    expect(await admin.titles({ owner: 'root' })).toEqual([1, 'own']);
  });

  test("one owner's replies are the same whatever another does", async () => {
    setNow(NOW);
    const id = fc.integer({ min: 1, max: 5 });
    const ids = fc.uniqueArray(id, { minLength: 1, maxLength: 2 });
    const fields = {
      title: fc.constantFrom('x', 'y'),
      priority: fc.constantFrom('low', 'high'),
      tags: fc.subarray(['p', 'q']),
      recurrence: fc.constant('daily'),
      parent_id: id,
      blocked_by: ids,
    };
    const status = fc.constantFrom('active', 'completed');
    const some = (model, ...requiredKeys) =>
      fc
        .subarray(Object.keys(model), { maxLength: 2 })
        .chain((keys) =>
          fc.record(Object.fromEntries([...requiredKeys, ...keys].map((key) => [key, model[key]]))),
        );
    const calling = (tool, args) => fc.tuple(fc.constant(tool), args);
    const call = fc.oneof(
      calling('create_todo', some(fields, 'title')),
      calling(
        'create_todos',
        fc.record({ todos: fc.array(some(fields, 'title'), { minLength: 1, maxLength: 2 }) }),
      ),
      calling('update_todo', some({ ...fields, id, status }, 'id')),
      calling('update_todo', fc.record({ ids, status })),
      calling('delete_todo', fc.record({ ids, dry_run: fc.boolean() })),
      calling('restore_todo', fc.record({ id })),
      calling('undo_todo_change', some({ id, dry_run: fc.boolean() })),
      calling(
        'list_todos',
        some({
          ready: fc.boolean(),
          tags: fields.tags,
          priority: fields.priority,
          parent_id: id,
          ids,
          completed_from: fc.constant('today'),
        }),
      ),
      calling('search_todos', fc.record({ keyword: fields.title, status })),
    );
    const steps = fc.sample(fc.tuple(fc.constantFrom('alice', 'bob'), call), { seed: 1, numRuns: 400 });

    // Ids begin at 7001, so that they can be told from every other number in a reply.
    const repliesOfAlice = async (people) => {
      const team = await openTeam(engine);
      await importText(team.list, exportOf([{ id: 7000 }]));
      const made = { alice: [], bob: [] };
      const replies = [];
      for (const [index, [name, [tool, args]]] of steps.entries()) {
        if (!people.includes(name)) continue;
        vi.setSystemTime(Date.parse(NOW) + index * 1000);
        // 1 to 4 stand for the person's latest todos, and 5 for the other's latest, if there is one.
        const idOf = (n) =>
          (n < 5 ? made[name].at(-n) : made[name === 'bob' ? 'alice' : 'bob'].at(-1)) ?? 7999;
        const given = JSON.parse(JSON.stringify(args), (key, value) =>
          typeof value === 'number' ? idOf(value) : value,
        );
        const reply = await team[name].call(tool, given);
        const { todo, next, ids: added = [], results = [] } = reply.data ?? {};
        const shown = [todo?.id, next?.id, ...added, ...results.map(({ next_id }) => next_id)];
        made[name].push(...shown.filter((each) => each && !made[name].includes(each)));
        if (name !== 'alice') continue;
        const asked = JSON.stringify(given);
        replies.push(
          JSON.stringify(reply).replace(/7\d{3}/g, (text) =>
            made.alice.includes(Number(text))
              ? `#${made.alice.indexOf(Number(text))}`
              : asked.includes(text)
                ? '#unknown'
                : text,
          ),
        );
      }
      return replies;
    };
    const alone = await repliesOfAlice(['alice']);
    for (const [index, reply] of (await repliesOfAlice(['alice', 'bob'])).entries())
      expect(reply).toBe(alone[index]);
    for (const words of ['#unknown', 'Now ready', 'a cycle', 'next repeat', 'The latest change', 'Undid'])
      expect(
        alone.some((reply) => reply.includes(words)),
        words,
      ).toBe(true);
  });
});

test("a person's history is bounded, and pushes none of another's changes out", async () => {
  const { list, alice, bob } = await openTeam('SQLite');
  await alice.add('mine');
  for (let n = 0; n < 101; n++) await bob.call('create_todos', { todos: Array(100).fill({ title: 'x' }) });
  const file = new (await loadSqlite())(`${list.env.QUARTERDECK_HOME}/todo.db`, { readonly: true });
  onTestFinished(() => file.close());
  const history = "select count(*) as kept, min(todo_id) as oldest from todo_changes where owner = 'bob'";
  expect(file.prepare(history).get()).toEqual({ kept: 10_000, oldest: 102 });
  expect((await bob.call('undo_todo_change', { id: 2 })).message).toContain('has no change to undo');
  expect((await alice.call('undo_todo_change', { id: 1 })).message).toContain('Undid adding todo 1');
});

// PostgreSQL plans by its statistics, so the benchmark covers it with a long list.
test("on SQLite, an owner's page and total read no row of another", async () => {
  const { env } = (await openTeam('SQLite')).list;
  const store = await Store.open(new Settings({ program: 'todo-mcp', specs: SETTINGS, env }));
  onTestFinished(() => store.close());
  const statements = [];
  const watched = store.db.withPlugin({
    transformQuery({ node, queryId }) {
      statements.push(store.db.getExecutor().compileQuery(node, queryId));
      return node;
    },
    transformResult: async ({ result }) => result,
  });
  const page = {
    owner: 'alice',
    status: 'active',
    due: [],
    sort: 'due_date',
    reverse: false,
    limit: 50,
    offset: 0,
  };
  for (const more of [
    ...['due_date', 'priority', 'created_at', 'updated_at', 'completed_at', 'title'].map((sort) => ({
      sort,
    })),
    ...[{ status: 'all' }, { ready: true }, { priority: 'high' }, { tags: ['work'] }, { keyword: 'x' }],
  ])
    await findTodos(watched, 'sqlite', { ...page, ...more });
  const steps = [];
  for (const statement of statements.filter(({ sql }) => !sql.startsWith('select "todo_id"'))) {
    const { rows } = await store.db.executeQuery({
      ...statement,
      sql: `explain query plan ${statement.sql}`,
    });
    steps.push(...rows.map(({ detail }) => detail).filter((step) => /SCAN|SEARCH|TEMP/.test(step)));
  }
  expect(steps.length).toBeGreaterThan(20);
  expect(steps.filter((step) => !step.includes('(owner=?'))).toEqual([]);
});
