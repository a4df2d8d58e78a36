import { http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';

test("takes the caller's descendants and nobody else's, even when parent links loop", async () => {
  const { coordinator, call } = await openFacade();
  const [caller, stranger] = [coordinator.add('finished'), coordinator.add('finished')];
  const child = coordinator.add('finished', caller);
  coordinator.sessions.get(caller).parent_session_id = coordinator.add('failed', child);
  const reply = await call('delete_all_agent_sessions', { confirm: true }, { 'x-agent-session-id': caller });
  expect(reply).toMatchObject({ status: 'ok', data: { deleted_count: 2 } });
  expect([...coordinator.sessions.keys()]).toEqual([caller, stranger]);
});

test('with no caller it needs confirm, and goes on past live sessions and their ancestors', async () => {
  const { coordinator, call, resume } = await openFacade();
  coordinator.add('finished');
  const parent = coordinator.add('finished');
  const resumed = coordinator.add('finished');
  const live = [coordinator.add('running', parent), coordinator.add('idle'), coordinator.add('pending')];
  await resume(resumed, { mode: 'async_poll' });
  expect((await call('delete_all_agent_sessions')).error.hint).toContain('confirm');
  expect(coordinator.sessions.size).toBe(6);
  expect(await call('delete_all_agent_sessions', { confirm: true })).toMatchObject({
    status: 'warning',
    data: { deleted_count: 1, skipped_count: 5 },
  });
  expect([...coordinator.sessions.keys()]).toEqual([parent, resumed, ...live]);
});

test('a failure is reported in its row and stops no other deletion', async () => {
  const { coordinator, call } = await openFacade();
  const [, broken, woken] = [
    coordinator.add('finished'),
    coordinator.add('finished'),
    coordinator.add('finished'),
  ];
  coordinator.use(
    http.delete(`*/sessions/${broken}`, () => new HttpResponse('', { status: 500 })),
    http.delete(`*/sessions/${woken}`, () => HttpResponse.json({ detail: 'Live' }, { status: 409 })),
  );
  const { error, data } = await call('delete_all_agent_sessions', { confirm: true });
  expect(error.code).toBe('upstream');
  expect(data).toMatchObject({
    deleted_count: 1,
    results: [{ name: broken, status: 'error' }, { name: woken, status: 'warning' }, { status: 'ok' }],
  });
});

test('counts everything when the rows do not fit one reply', async () => {
  const { coordinator, call } = await openFacade();
  for (let count = 0; count < 1000; count++) coordinator.add('idle');
  expect(await call('delete_all_agent_sessions', { confirm: true })).toMatchObject({
    message: expect.stringContaining('of 1000 rows'),
    data: { skipped_count: 1000 },
  });
});
