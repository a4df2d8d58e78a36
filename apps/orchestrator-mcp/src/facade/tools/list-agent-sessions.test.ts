import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';

test('pages newest first, with the status of the newest turn', async () => {
  const { coordinator, call, resume } = await openFacade();
  const [oldest, resumed, newest] = [
    coordinator.add('failed'),
    coordinator.add('finished'),
    coordinator.add('idle'),
  ];
  await resume(resumed, { mode: 'async_poll' });
  expect((await call('list_agent_sessions', { limit: 2 })).data).toMatchObject({
    sessions: [
      { session_id: newest, status: 'idle' },
      { session_id: resumed, status: 'pending' },
    ],
    total_count: 3,
    next_offset: 2,
  });
  expect((await call('list_agent_sessions', { offset: 2 })).data.sessions).toMatchObject([
    { session_id: oldest },
  ]);
});

test('filters before it pages', async () => {
  const { coordinator, call, start } = await openFacade();
  const root = coordinator.add('finished');
  const child = coordinator.add('failed', root);
  const { session_id: leaf } = (
    await start({ agent_name: 'reviewer', mode: 'async_poll' }, { 'x-agent-session-id': child })
  ).data;
  const ids = async (args) =>
    (await call('list_agent_sessions', args)).data.sessions.map((row) => row.session_id);
  expect(await ids({ status: 'failed', limit: 1 })).toEqual([child]);
  expect(await ids({ agent_name: 'reviewer' })).toEqual([leaf]);
  expect(await ids({ parent_session_id: root })).toEqual([child]);
  expect(await ids({ descendants_of: root, agent_name: '' })).toEqual([leaf, child]);
});
