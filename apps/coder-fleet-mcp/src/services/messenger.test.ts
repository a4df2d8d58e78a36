import { expect, test } from 'vitest';
import { callWithin, recordWith } from '../../test/fakes.js';
import { cancelWork, sendInput } from './messenger.js';

const send = (record) => sendInput(record, { input: 'go', whenBusy: 'queue' }, callWithin());

test.each([
  ['a stopped task', 'stopped', false, false],
  ['a starting task', 'starting', false, true],
  ['a chat being deleted', 'deleting', true, false],
])('sends nothing to %s', async (_, status, runsOnServer, retryable) => {
  const record = recordWith({ status }, { runsOnServer });
  await expect(send(record)).rejects.toMatchObject({ code: 'conflict', retryable });
  expect(record.conversation.send).not.toHaveBeenCalled();
});

test('a chat takes input while its workspace is stopped, with a warning', async () => {
  expect((await send(recordWith({ status: 'stopped' }))).warnings).toEqual([
    expect.stringContaining('stopped'),
  ]);
});

test('a task that reported a failure can be told to try again', async () => {
  expect(
    (await send(recordWith({}, { runsOnServer: false, activity: { state: 'failed' } }))).warnings,
  ).toEqual([]);
});

test('a stopped task has nothing to cancel, and a starting one cannot be reached', async () => {
  const cancel = (build) => cancelWork(recordWith(build, { runsOnServer: false }), false, callWithin());
  expect((await cancel({ status: 'stopped', transition: 'stop' })).wasWorking).toBe(false);
  await expect(cancel({ status: 'starting' })).rejects.toMatchObject({ code: 'conflict', retryable: true });
});
