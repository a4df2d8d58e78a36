import { expect, test } from 'vitest';
import { openFacade } from '../../test/facade.js';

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
