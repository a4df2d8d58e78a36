import { AppError } from '@quarterdeck/base';
import { ok, warning } from '@quarterdeck/mcp-core';
import { expect, test, vi } from 'vitest';
import { callWithin } from '../test/fakes.js';
import { actOnSelection, forEachAgent, selectedNames } from './bulk.js';

async function stop(name) {
  if (name === 'bad') throw new AppError('not_found', 'No such agent.', { hint: 'List them.' });
  return (name === 'slow' ? warning : ok)('Done.', { agent_name: name, status: 'stopped' });
}

test('one agent keeps its own result and its own error', async () => {
  const act = (agent_name) => actOnSelection({ agent_name }, callWithin(), 'Stopped', stop);
  expect((await act('a')).data).toEqual({ agent_name: 'a', status: 'stopped' });
  await expect(act('bad')).rejects.toThrow('No such agent.');
});

test('several have a row each, once, and one failure stops nobody', async () => {
  const call = callWithin();
  const outcome = await actOnSelection({ agent_names: ['bad', 'a', 'A', 'slow'] }, call, 'Stopped', stop);
  expect(outcome).toMatchObject({ status: 'error', message: 'Stopped 2 of 3 agents. Failed: bad.' });
  expect(outcome.data.results).toMatchObject([
    { name: 'bad', success: false, error: { code: 'not_found' } },
    { name: 'a', status: 'ok', agent_status: 'stopped' },
    { name: 'slow', success: true, status: 'warning' },
  ]);
  expect(call.progress.mock.calls.map(([{ done }]) => done)).toEqual([1, 2, 3]);
});

test.each([{}, { agent_name: 'a', agent_names: ['b'] }])('refuses the selection %j', (selection) => {
  expect(() => selectedNames(selection)).toThrow('either');
});

test('at most eight are under way', async () => {
  let running = 0;
  let most = 0;
  await forEachAgent([...'abcdefghijklmnopqrst'], callWithin(), async () => {
    most = Math.max(most, ++running);
    await new Promise(setImmediate);
    running--;
    return ok('Done.', {});
  });
  expect(most).toBe(8);
});

test('begins nothing after the deadline or a cancellation', async () => {
  const work = vi.fn(stop);
  expect(await forEachAgent(['a'], callWithin(-1), work)).toMatchObject([{ error: { code: 'timeout' } }]);
  await expect(forEachAgent(['a'], { ...callWithin(), signal: AbortSignal.abort() }, work)).rejects.toThrow();
  expect(work).not.toHaveBeenCalled();
});
