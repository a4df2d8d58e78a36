import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';

test('an unknown session is not_existent', async () => {
  expect((await (await openFacade()).status('ses_gone')).status).toBe('not_existent');
});

test('a pending session says what it waits for, and one that nobody claimed in time has failed', async () => {
  const { coordinator, queue, status } = await openFacade();
  const id = await queue({ 'x-additional-demands': '{"tags":["gpu"]}' });
  expect(await status(id)).toMatchObject({
    status: 'pending',
    status_reason: expect.stringContaining('tags=gpu'),
  });
  Object.assign(coordinator.runOf(id), { status: 'failed', error: 'No matching runner' });
  expect(await status(id)).toMatchObject({ status: 'failed', status_reason: 'No matching runner' });
});

test('a resumed turn is pending, then running, even after a stop that never reached the runner', async () => {
  const { coordinator, resume, status } = await openFacade();
  const id = coordinator.add('finished');
  await resume(id, { mode: 'async_poll' });
  expect((await status(id)).status).toBe('pending');
  coordinator.begin(id);
  coordinator.sessions.get(id).status = 'stopped';
  expect((await status(id)).status).toBe('running');
});

test('a failure stays one when a late report overwrites it', async () => {
  const { coordinator, queue, status } = await openFacade();
  const id = await queue();
  coordinator.fail(id, 'Crash');
  coordinator.complete(id);
  expect(await status(id)).toMatchObject({ status: 'failed', status_reason: 'Crash' });
});

test.each(['gone', 'restarted'])('a resumed turn has failed when its runner is %s', async (fate) => {
  const { coordinator, resume, status } = await openFacade();
  const id = coordinator.add('failed');
  await resume(id, { mode: 'async_poll' });
  coordinator.begin(id);
  expect((await status(id)).status).toBe('running');
  coordinator.runners = fate === 'gone' ? [] : [{ runner_id: 'lnch_1', registered_at: coordinator.now() }];
  expect(await status(id)).toMatchObject({ status: 'failed', status_reason: 'Its runner was lost.' });
});
