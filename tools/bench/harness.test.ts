import { expect, it } from 'vitest';
import { medians, withCleanUp } from './harness.js';

it('cleans up in reverse after a failure', async () => {
  const ended: string[] = [];
  const run = withCleanUp(async (defer) => {
    for (const name of ['database', 'server']) defer(() => ended.push(name));
    throw new Error('no answer');
  });
  await expect(run).rejects.toThrow('no answer');
  expect(ended).toEqual(['server', 'database']);
});

it('lets probes take turns and leaves out the warm-up', async () => {
  const readings = [900, 900, 10, 1, 2, 3, 9, 100];
  const next = async () => readings.shift()!;
  expect(await medians({ a: next, b: next }, { warmUp: 1, samples: 3 })).toEqual({ a: 9, b: 3 });
});
