import { openServer } from '@quarterdeck/contract-suite';
import { runBin } from '@quarterdeck/testing';
import { describe, expect, onTestFinished, test } from 'vitest';
import { server } from '../src/server.js';
import { ENGINES, openList, setNow, usePostgres } from './open-list.js';

usePostgres();

describe.each(ENGINES)('on %s', (engine) => {
  async function open() {
    const list = await openList(engine);
    setNow('2031-01-29T09:00Z');
    return { ...list, done: (id, more) => list.call('update_todo', { id, status: 'completed', ...more }) };
  }

  test('words are read wherever a date is taken, and the reply shows the date', async () => {
    const { call } = await open();
    const message = async (tool, args) => (await call(tool, args)).message;
    expect(await message('create_todo', { title: 'a', due_date: 'next friday 5pm' })).toBe(
      'Added todo 1 "a", due Friday 2031-02-07 17:00.',
    );
    expect(
      await message('update_todo', { id: 1, due_date: 'tomorrow', time_zone: 'Pacific/Pago_Pago' }),
    ).toBe('Updated todo 1 "a", due Wednesday 2031-01-29.');
    expect(await message('list_todos', { due_date_filter: 'wednesday' })).toBe(
      '1 active todo due on Wednesday 2031-01-29.',
    );
    expect(await message('list_todos', { due_from: 'tomorrow', due_to: 'next week' })).toBe(
      '0 active todos due from Thursday 2031-01-30 to Sunday 2031-02-09.',
    );
    for (const [tool, args] of [
      ['create_todo', { title: 'b', due_date: '03/04/2031' }],
      ['create_todos', { todos: [{ title: 'b', due_date: '03/04/2031' }] }],
      ['update_todo', { id: 1, due_date: '03/04/2031' }],
      ...['due_date_filter', 'due_from', 'due_to', 'completed_from'].map((name) => [
        'list_todos',
        { [name]: '03/04/2031' },
      ]),
    ])
      expect(await message(tool, args)).toMatch(/2031-04-03.*2031-03-04/);
  });

  test('both ends of a period count, for dates and for times', async () => {
    const { add, titles } = await open();
    const dues = [
      '2031-02-02T23:59',
      '2031-02-03T00:00',
      '2031-02-03',
      '2031-02-04T17:00',
      '2031-02-04T23:59',
      '2031-02-05',
    ];
    for (const due_date of dues) await add(due_date, { due_date });
    await add('undated');
    expect(await titles({ due_from: 'monday', due_to: 'tuesday' })).toEqual(dues.slice(1, 5));
    expect(await titles({ due_to: 'tuesday 5pm' })).toEqual(dues.slice(0, 4));
    expect(await titles({ due_from: 'tuesday 5pm' })).toEqual(dues.slice(3));
    expect(await titles({ due_from: '2031-02-02', due_date_filter: 'this_week' })).toEqual(dues.slice(0, 1));
  });

  test('a completion makes the next, which keeps the 31st when it is saved back unchanged', async () => {
    const { add, call, done } = await open();
    await add('Blocker');
    await add('Rent', {
      due_date: '31 January',
      recurrence: 'every month',
      tags: ['home'],
      priority: 'high',
      blocked_by: [1],
    });
    const { data, message } = await done(2);
    expect(data.todo).toMatchObject({ status: 'completed', completed_at: '2031-01-29T09:00:00.000Z' });
    expect(data.next).toMatchObject({
      id: 3,
      title: 'Rent',
      due_date: '2031-02-28',
      recurrence: 'every month',
      tags: ['home'],
      priority: 'high',
      status: 'active',
      completed_at: null,
      blocked_by: [],
    });
    expect(message).toContain('Its next repeat is todo 3, due Friday 2031-02-28.');
    expect((await done(3, { due_date: '2031-02-28', recurrence: 'monthly' })).data.next.due_date).toBe(
      '2031-03-31',
    );
    expect((await done(4, { due_date: '2031-04-02' })).data.next.due_date).toBe('2031-05-02');
    await call('update_todo', { id: 5, recurrence: '' });
    expect((await done(5)).data.next).toBeUndefined();
  });

  test('completing again, also after reopening or archiving, makes no second next', async () => {
    const { add, call, done, titles } = await open();
    await add('Water', { recurrence: 'daily' });
    await done(1);
    expect((await done(1)).message).toBe('Todo 1 "Water" was completed already.');
    for (const status of ['archived', 'active']) {
      const { todo } = (await call('update_todo', { id: 1, status })).data;
      expect(todo.completed_at === null).toBe(status === 'active');
      await done(1);
    }
    expect(await titles({ status: 'all' })).toHaveLength(2);
    await call('delete_todo', { id: 2 });
    await call('update_todo', { id: 1, status: 'active' });
    expect((await done(1)).data.next.id).toBe(3);
  });

  test('clients that race make one next between them', async () => {
    const { add, env, titles } = await openList(engine);
    const clients = [0, 1, 2].map(() => openServer(server, env));
    onTestFinished(() => Promise.all(clients.map(({ close }) => close())));
    for (const title of 'abcde') await add(title, { recurrence: 'daily' });
    const replies = await Promise.all(
      [1, 2, 3, 4].flatMap((id) =>
        clients.map(({ call }) => call('update_todo', { id, status: 'completed' })),
      ),
    );
    expect(replies.filter(({ data }) => data.next)).toHaveLength(4);
    const runs = await Promise.all([0, 1].map(() => runBin('todo-mcp', ['done', '5'], env)));
    expect(runs.map(({ status }) => status)).toEqual([0, 0]);
    expect((await titles()).sort()).toEqual([...'abcde']);
  });

  test('what was finished this week can be asked', async () => {
    const { add, call, done, titles } = await open();
    for (const title of ['last week', 'monday', 'archived', 'open']) await add(title);
    for (const [id, time] of ['2031-01-26T22:59Z', '2031-01-26T23:00Z', '2031-01-29T08:00Z'].entries()) {
      setNow(time);
      await done(id + 1);
    }
    await call('update_todo', { id: 3, status: 'archived' });
    await call('update_todo', { id: 1, title: 'last week' });
    expect(await titles({ completed_from: 'this week', sort: 'completed_at' })).toEqual([
      'archived',
      'monday',
    ]);
    expect(await titles({ completed_from: 'monday', status: 'completed' })).toEqual(['monday']);
    expect(await titles({ completed_to: 'last week' })).toEqual(['last week']);
    expect(await titles({ status: 'all', sort: 'completed_at' })).toEqual([
      'archived',
      'monday',
      'last week',
      'open',
    ]);
  });
});
