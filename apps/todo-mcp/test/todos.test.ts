import fs from 'node:fs';
import { openServer } from '@quarterdeck/contract-suite';
import { cleanEnvironment } from '@quarterdeck/testing';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { server } from '../src/server.js';
import { ENGINES, openList, postgres, runInProcess, setNow, usePostgres } from './open-list.js';

usePostgres();

describe.each(ENGINES)('on %s', (engine) => {
  const open = (more) => openList(engine, more);

  test('every field is set, edited and cleared', async () => {
    const { call, add } = await open();
    const todo = await add('  Call  ', {
      description: 'Soon',
      due_date: '2099-01-02',
      priority: 'High',
      tags: [' A', 'a', 'b'],
    });
    expect(todo).toMatchObject({
      id: 1,
      title: 'Call',
      due_date: '2099-01-02',
      priority: 'high',
      tags: ['a', 'b'],
      status: 'active',
    });
    const update = async (args) => (await call('update_todo', { id: 1, ...args })).data.todo;
    expect(
      await update({
        title: 'Write',
        description: null,
        due_date: '2099-07-01T09:00',
        priority: 'low',
        status: 'archived',
      }),
    ).toMatchObject({
      title: 'Write',
      description: 'Soon',
      due_date: '2099-07-01T07:00:00.000Z',
      due_local: '2099-07-01T09:00+02:00',
      priority: 'low',
      status: 'archived',
    });
    const cleared = await update({ description: '', due_date: '', tags: [] });
    expect(cleared).toMatchObject({ description: null, due_date: null, tags: null });
    expect((await call('list_todos', { status: 'all' })).data.todos).toEqual([cleared]);
  });

  test.each([
    ['create_todo', { title: ' ' }],
    ['create_todo', { title: 'x'.repeat(201) }],
    ['create_todo', { title: 'x', description: 'x'.repeat(2001) }],
    ['create_todo', { title: 'x', tags: [' '] }],
    ['create_todo', { title: 'x', due_date: 'soon' }],
    ['list_todos', { due_date_filter: 'soon' }],
    ['list_todos', { time_zone: 'Mars/Olympus' }],
    ['update_todo', { id: 1 }],
    ['delete_todo', {}],
  ])('%s refuses case %#', async (tool, args) => {
    const { call, titles } = await open();
    expect((await call(tool, args)).error.code).toBe('invalid_input');
    expect(await titles()).toEqual([]);
  });

  test('"" is absent wherever it clears nothing, and tags may come with commas', async () => {
    const { call, add, titles } = await open();
    const unused = { priority: '', tags: '', time_zone: '' };
    expect(await add('a', { ...unused, description: '', due_date: '' })).toMatchObject({
      priority: 'medium',
      tags: null,
    });
    await call('update_todo', { id: 1, priority: 'low', tags: 'a,b' });
    const { data } = await call('update_todo', {
      ...unused,
      id: 1,
      ids: '',
      title: '',
      status: '',
      description: 'd',
    });
    expect(data.todo).toMatchObject({ title: 'a', priority: 'low', tags: ['a', 'b'], status: 'active' });
    expect(
      await titles({ ...unused, status: '', due_date_filter: '', sort: '', reverse: '', limit: '' }),
    ).toEqual(['a']);
    expect((await call('update_todo', { id: 1, tags: '' })).error.hint).toContain('[] clears tags');
    expect((await add('b', { tags: ['a,b'] })).tags).toEqual(['a,b']);
  });

  test('text that only looks like a secret is shown as written', async () => {
    // It is only a secret here: the list's own address outranks it.
    const { call, add, run } = await open({
      DATABASE_URL: 'postgres://postgres:postgres@127.0.0.1:1/unused',
      ...(engine === 'SQLite' && { TODO_DATABASE_URL: 'sqlite://' }),
    });
    for (const text of [
      'ftp://me:hunter2@files.test/',
      'Move sqlite:///a.db to postgres: apt install postgresql',
    ]) {
      const { id, description } = await add(text, { description: text });
      const { data, message } = await call('update_todo', { id, description: `${description} Soon.` });
      expect(data.todo).toMatchObject({ title: text, description: `${text} Soon.` });
      expect(message).toContain(text);
      expect((await run('list')).output).toContain(`${text} Soon.`);
    }
  });

  test('saving a masked todo back keeps its secret', async () => {
    const { call, add, titles } = await open({ MCP_AUTH_TOKEN: 'k3y-42' });
    const shown = await add('Use k3y-42', { description: 'It is k3y-42', tags: ['k3y-42'] });
    expect(shown).toMatchObject({
      title: 'Use [redacted]',
      description: 'It is [redacted]',
      tags: ['[redacted]'],
    });
    const update = (args) => call('update_todo', { id: 1, ...args });
    await update({
      title: shown.title,
      description: `Now: ${shown.description} $&`,
      tags: [...shown.tags, 'x'],
    });
    for (const args of [
      { description: 'It was [redacted]' },
      { title: 'Use [redacted]x' },
      { tags: ['old [redacted]'] },
    ])
      expect((await update(args)).error).toMatchObject({
        code: 'conflict',
        message: expect.stringContaining('secret'),
      });
    for (const keyword of ['Use k3y-42', 'Now: It is k3y-42 $&'])
      expect(await titles({ keyword }, 'search_todos')).toEqual([shown.title]);
    expect(await titles({ tags: ['k3y-42', 'x'] })).toEqual([shown.title]);

    await update({ title: 'Use the key' });
    expect((await update({ title: 'Write [redacted]' })).data.todo.title).toBe('Write [redacted]');
  });

  test('lists filter, sort and page', async () => {
    const { call, add, titles } = await open();
    await add('b', { priority: 'high', tags: ['x', 'y'] });
    await add('C', { due_date: '2099-01-02', tags: ['x'] });
    await add('a', { due_date: '2099-01-02T23:00', priority: 'low' });
    expect(await titles()).toEqual(['a', 'C', 'b']);
    expect(await titles({ sort: 'priority' })).toEqual(['b', 'C', 'a']);
    expect(await titles({ sort: 'title', reverse: true })).toEqual(['C', 'b', 'a']);
    expect(await titles({ sort: 'created_at' })).toEqual(['a', 'C', 'b']);
    expect(await titles({ tags: ['X', 'y'] })).toEqual(['b']);
    expect(await titles({ priority: 'low' })).toEqual(['a']);
    expect((await call('list_todos', { limit: 1, offset: 1 })).data).toMatchObject({
      todos: [{ title: 'C' }],
      total_count: 3,
      next_offset: 2,
    });
  });

  test("today is the user's, also on the night that the clocks change", async () => {
    const { add, titles } = await open();
    setNow('2027-10-30T22:30Z');
    for (const due_date of [
      '2027-10-30',
      '2027-10-31T00:10',
      '2027-10-31T23:50',
      '2027-10-31',
      '2027-11-01T00:00',
    ])
      await add(due_date, { due_date });
    expect(await titles({ due_date_filter: 'today' })).toEqual([
      '2027-10-31T00:10',
      '2027-10-31T23:50',
      '2027-10-31',
    ]);
    expect(await titles({ due_date_filter: 'overdue' })).toEqual(['2027-10-30', '2027-10-31T00:10']);
    expect(await titles({ due_date_filter: 'this_week' })).toHaveLength(4);
    expect(await titles({ due_date_filter: '2027-11-01' })).toEqual(['2027-11-01T00:00']);
    expect(await titles({ due_date_filter: 'today', time_zone: 'America/New_York' })).toEqual([
      '2027-10-30',
      '2027-10-31T00:10',
    ]);
  });

  test('only an active todo is overdue', async () => {
    const { call, add, titles } = await open();
    for (const title of ['open', 'done', 'gone']) await add(title, { due_date: '2020-01-01' });
    await call('update_todo', { id: 2, status: 'completed' });
    expect((await call('delete_todo', { id: 3 })).data.todo.overdue).toBe(false);
    expect(await titles({ status: 'all', due_date_filter: 'Overdue' })).toEqual(['open']);
    expect(await titles({ status: 'completed', due_date_filter: 'overdue' })).toEqual(['done']);
  });

  test('search is literal and ignores case in any script', async () => {
    const { add, titles } = await open();
    const pairs = [
      ['100% done', '%'],
      ['a_b', '_'],
      ['c:\\temp', '\\'],
      ["x'; drop table todos --", "'; DROP"],
      ['Straße', 'STRASSE'],
      ['ΟΔΟΣ', 'οδοσ'],
      ['Привет', 'пРИВ'],
      ['İzmir', 'izmir'],
      ['Cafe\u0301', 'CAFÉ'],
      ['牛乳', '乳'],
    ];
    for (const [title] of pairs) await add(title);
    await add('other', { description: 'nul\0 and Ünder' });
    for (const [title, keyword] of [...pairs, ['other', '\0 AND ü']])
      expect(await titles({ keyword }, 'search_todos')).toEqual([title]);
  });

  test('several ids change together or not at all, and a delete can be undone', async () => {
    const { call, add, titles } = await open();
    for (const title of 'abc') await add(title, { tags: ['t'] });
    for (const [tool, args] of [
      ['update_todo', { status: 'completed' }],
      ['delete_todo', {}],
    ])
      expect((await call(tool, { ids: [1, 2, 99], ...args })).message).toContain('id 99');
    expect((await call('delete_todo', { ids: [1, 2], dry_run: true })).data.results[1].message).toBe(
      'Would delete todo 2 "b".',
    );
    expect(await titles()).toEqual(['a', 'b', 'c']);
    await call('update_todo', { id: 2, status: 'completed' });
    expect((await call('delete_todo', { ids: [1, 2] })).message).toContain('Deleted 2 todos.');
    expect(await titles({ status: 'all', tags: ['t'] })).toEqual(['c']);
    expect((await call('update_todo', { ids: [3, 1], title: 'x' })).error.hint).toContain('restore_todo');
    expect(await titles({ status: 'deleted' })).toEqual(['a', 'b']);
    await call('restore_todo', { ids: [1, 2] });
    expect([await titles({ tags: ['t'] }), await titles({ status: 'completed' })]).toEqual([
      ['a', 'c'],
      ['b'],
    ]);
  });

  test('a delete or restore counts only the todos that it moved', async () => {
    const { call, add } = await open();
    for (const title of 'abc') await add(title);
    await call('delete_todo', { id: 1 });
    expect((await call('delete_todo', { ids: [1, 2] })).message).toContain('Deleted 1 of 2 todos');
    expect((await call('restore_todo', { ids: [1, 2, 3] })).message).toContain('Restored 2 of 3 todos');
    expect((await call('restore_todo', { ids: [1, 2] })).message).toContain('Restored 0 of 2 todos');
  });

  test('the counts match the rows after any changes at once', async () => {
    const { call, add, titles } = await open();
    for (const title of 'abcde') await add(title);
    const ids = fc.uniqueArray(fc.integer({ min: 1, max: 5 }), { minLength: 1 });
    const change = fc.oneof(
      fc.tuple(fc.constantFrom('delete_todo', 'restore_todo'), fc.record({ ids })),
      fc.tuple(
        fc.constant('update_todo'),
        fc.record({
          ids,
          status: fc.constantFrom('active', 'completed'),
          priority: fc.constantFrom('low', 'high'),
        }),
      ),
    );
    const property = fc.asyncProperty(fc.array(change, { maxLength: 8 }), async (changes) => {
      for (const { error } of await Promise.all(changes.map(([tool, args]) => call(tool, args))))
        expect(error?.code ?? 'not_found').toBe('not_found');
      for (const status of ['active', 'completed', 'deleted']) await titles({ status, priority: 'high' });
      expect([...(await titles({ status: 'all' })), ...(await titles({ status: 'deleted' }))]).toHaveLength(
        5,
      );
    });
    await fc.assert(property, { seed: 1, numRuns: 20 });
  });

  test('doctor and the manifest name the database without its password', async () => {
    const { run } = await open();
    const outputs = [
      (await run('doctor')).output,
      JSON.parse((await run('--manifest')).output).backend.address,
    ];
    for (const output of outputs) expect(output).toMatch(new RegExp(`^(?![^]*password)[^]*${engine}`));
  });
});

test('a database that was down at the first call is reached at the next', async () => {
  const { call, close } = openServer(server, { TODO_DATABASE_URL: await postgres.createDatabase() });
  onTestFinished(close);
  await postgres.kill();
  expect((await call('list_todos')).error.code).toBe('unavailable');
  await postgres.start();
  expect((await call('list_todos')).status).toBe('ok');
});

test('a title is masked before it is cut', async () => {
  const { call, close } = openServer(server, cleanEnvironment({ MCP_AUTH_TOKEN: 'token-0123456789abcdef' }));
  onTestFinished(close);
  const { message } = await call('create_todo', { title: `${'x'.repeat(45)} token-0123456789abcdef` });
  expect(message).toContain('x [redacted]"');
});

test.each([
  ['ENOSPC', /Free some space/],
  ['EROFS', /QUARTERDECK_HOME/],
])('a home folder that cannot be made (%s) is named with its repair', async (code, repair) => {
  const env = cleanEnvironment();
  const mkdir = vi.spyOn(fs, 'mkdirSync').mockImplementation(() => {
    throw Object.assign(new Error(code), { code, syscall: 'mkdir' });
  });
  onTestFinished(() => mkdir.mockRestore());
  const { status, output } = await runInProcess(env, 'add', 'a');
  expect([status, output]).toEqual([1, expect.stringMatching(repair)]);
  expect(output).toContain(env.QUARTERDECK_HOME);
  expect(output).toContain(code);
});

test('doctor notices a list whose folder has become read-only', async () => {
  const env = cleanEnvironment();
  await runInProcess(env, 'add', 'a');
  const access = vi.spyOn(fs, 'accessSync').mockImplementation(() => {
    throw Object.assign(new Error('EROFS'), { code: 'EROFS' });
  });
  onTestFinished(() => access.mockRestore());
  expect(await runInProcess(env, 'doctor')).toEqual({
    status: 1,
    output: expect.stringMatching(/EROFS[^]*QUARTERDECK_HOME/),
  });
});
