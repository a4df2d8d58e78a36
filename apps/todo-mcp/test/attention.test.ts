import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { ENGINES, openList, setNow, usePostgres } from './open-list.js';
import { openTeam } from './open-team.js';

usePostgres();

describe.each(ENGINES)('on %s', (engine) => {
  it('gives what list_todos calls overdue, until it is done, postponed or deleted', async () => {
    setNow('2031-02-07T11:00:00Z');
    const { add, call, titles, attention } = await openList(engine);
    const day = await add('Yesterday', { due_date: '2031-02-06' });
    const hour = await add('This morning', { due_date: '2031-02-07T09:00', priority: 'high' });
    const blocked = await add('Blocked', { due_date: '2031-02-01', priority: 'high', blocked_by: [day.id] });
    await add('Today', { due_date: '2031-02-07' });
    await add('Tonight', { due_date: '2031-02-07T20:00' });
    await add('Whenever');

    const items = await attention();
    expect(items).toMatchObject([
      { subject: String(hour.id), urgency: 'normal', since: '2031-02-07T08:00:00.000Z' },
      { title: 'Blocked', urgency: 'low', summary: expect.stringContaining('waits for a blocker') },
      { summary: 'It was due on Thursday 2031-02-06.', since: '2031-02-06T23:00:00.000Z' },
    ]);
    expect(await attention()).toEqual(items);
    expect(items.map(({ title }) => title).sort()).toEqual(
      (await titles({ due_date_filter: 'overdue' })).sort(),
    );
    for (const { next, title } of items) expect(await titles(next.arguments, next.tool)).toEqual([title]);

    await call('update_todo', { id: day.id, status: 'completed' });
    await call('update_todo', { id: hour.id, due_date: 'tomorrow' });
    await call('delete_todo', { id: blocked.id });
    expect(await attention()).toEqual([]);
  });

  it("shows nobody another's, but an admin all", async () => {
    const { alice, bob, admin } = await openTeam(engine);
    await alice.add('Late', { due_date: '2020-01-01' });
    expect(await bob.attention()).toEqual([]);
    for (const each of [alice, admin]) expect(await each.attention()).toMatchObject([{ owner: 'alice' }]);
  });
});

it('makes no database for a look', async () => {
  const { env, attention } = await openList('SQLite');
  expect(await attention()).toEqual([]);
  expect(fs.existsSync(env.QUARTERDECK_HOME)).toBe(false);
});
