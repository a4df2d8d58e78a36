import { AppError } from '@quarterdeck/base';
import { expect, test } from 'vitest';
import { callWithin, recordWith, workspaceWith } from '../../test/fakes.js';
import { Builds } from '../repositories/builds.js';
import { Deleter } from './deletion.js';

const outage = () => Promise.reject(new AppError('unavailable', 'Coder is down.', { hint: '' }));
const remove = (record, get, ms) =>
  new Deleter({}, new Builds({ get })).delete(
    'fix',
    { force: false },
    { ...callWithin(ms), directory: { find: async () => record } },
  );

test('waits for a build under way, then deletes', async () => {
  const record = recordWith({ status: 'starting' });
  const readings = [workspaceWith({ status: 'starting' }), workspaceWith()];
  expect(await remove(record, async () => readings.shift())).toEqual({ name: 'Fix', status: 'deleted' });
  expect(record.conversation.deleteWorkspace).toHaveBeenCalledOnce();
});

test('changes nothing if that build outlasts the call', async () => {
  const record = recordWith({ status: 'starting' });
  await expect(remove(record, async () => record.workspace, 0)).rejects.toThrow('Nothing was changed');
  expect(record.conversation.deleteWorkspace).not.toHaveBeenCalled();
});

test('starts no second deletion, and keeps the chat until the first has ended', async () => {
  const record = recordWith({ status: 'pending', transition: 'delete' });
  expect((await remove(record, async () => record.workspace, 0)).status).toBe('deleting');
  expect(record.conversation.deleteWorkspace).not.toHaveBeenCalled();
  expect(record.conversation.archive).not.toHaveBeenCalled();
});

test('says how far it got when Coder goes down', async () => {
  const unfinished = expect.stringContaining('Coder is down.');
  expect(await remove(recordWith(), outage)).toMatchObject({ status: 'deleting', unfinished });
  expect(await remove(recordWith({}, { archive: outage }), async () => undefined)).toMatchObject({
    status: 'deleted',
    unfinished,
  });
});
