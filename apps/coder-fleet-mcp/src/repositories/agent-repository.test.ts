import { CoderError } from '@quarterdeck/coder-client/rules';
import { expect, onTestFinished, test, vi } from 'vitest';
import { signal } from '../../test/fakes.js';
import { AgentRepository } from './agent-repository.js';

const workspaces = { listOwn: async () => [{ id: 'a' }, { id: 'b' }, { id: 'desk' }] };
const source = (kind, ...ids) => ({
  index:
    async () =>
    ({ id }) =>
      ids.includes(id) ? { kind } : undefined,
});

test('lists each agent once, by the preferred API, and probes once', async () => {
  const probe = vi.fn(async () => [source('chat', 'a'), source('task', 'a', 'b')]);
  const agents = new AgentRepository(workspaces, probe);
  await agents.list(signal);
  expect((await agents.list(signal)).map(({ conversation }) => conversation.kind)).toEqual(['chat', 'task']);
  expect(probe).toHaveBeenCalledOnce();
});

test('probes again after five minutes, whatever the wall clock does', async () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const probe = vi.fn(async () => [source('chat', 'a')]);
  const agents = new AgentRepository(workspaces, probe);
  await agents.list(signal);
  vi.setSystemTime(Date.now() + 2 * 3_600_000);
  await agents.list(signal);
  expect(probe).toHaveBeenCalledTimes(1);
  vi.setSystemTime(Date.now() - 3 * 3_600_000);
  vi.advanceTimersByTime(5 * 60_000);
  await agents.list(signal);
  expect(probe).toHaveBeenCalledTimes(2);
});

test('follows an upgrade that removes a route', async () => {
  const gone = { index: () => Promise.reject(new CoderError(404, 'not_found', 'No route.', { hint: '' })) };
  const probe = vi
    .fn()
    .mockResolvedValueOnce([gone])
    .mockResolvedValue([source('chat', 'b')]);
  expect(await new AgentRepository(workspaces, probe).list(signal)).toMatchObject([
    { workspace: { id: 'b' } },
  ]);
});

test('a Coder with neither API is an error, not an empty fleet', async () => {
  await expect(new AgentRepository(workspaces, async () => []).list(signal)).rejects.toMatchObject({
    code: 'not_configured',
  });
});
