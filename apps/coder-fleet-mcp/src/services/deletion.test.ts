import { AppError } from '@quarterdeck/base';
import { beforeEach, expect, test, vi } from 'vitest';
import { callWithin, recordWith, workspaceWith } from '../../test/fakes.js';
import { Builds } from '../repositories/builds.js';
import { Deleter } from './deletion.js';
import { Halter } from './halt.js';

const outage = () => Promise.reject(new AppError('unavailable', 'Coder is down.', { hint: '' }));
const startBuild = vi.fn(async () => ({}));
beforeEach(() => void startBuild.mockClear());
function remove(record, get, ms) {
  const builds = new Builds({ get, startBuild });
  const call = { ...callWithin(ms), directory: { find: async () => record } };
  return new Deleter({}, builds, new Halter(builds)).delete('fix', { force: false }, call);
}

test('waits for a build under way, then deletes', async () => {
  const record = recordWith({ status: 'starting' });
  const readings = [workspaceWith({ status: 'starting' }), workspaceWith()];
  expect(await remove(record, async () => readings.shift())).toMatchObject({
    name: 'Fix',
    status: 'deleted',
  });
  expect(startBuild).toHaveBeenCalledOnce();
});

test('changes nothing if that build outlasts the call', async () => {
  const record = recordWith({ status: 'starting' });
  await expect(remove(record, async () => record.workspace, 0)).rejects.toThrow('Nothing was changed');
  expect(startBuild).not.toHaveBeenCalled();
});

test('starts no second deletion, and keeps the chat until the first has ended', async () => {
  const record = recordWith({ status: 'pending', transition: 'delete' });
  expect((await remove(record, async () => record.workspace, 0)).status).toBe('deleting');
  expect(startBuild).not.toHaveBeenCalled();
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

test('an outage after the archiving does not say that the chat is still there', async () => {
  const deletion = await remove(recordWith({}, { findReplacement: outage }), async () => undefined);
  expect([deletion.status, deletion.unfinished]).toEqual(['deleted', undefined]);
});
