import { expect, it, vi } from 'vitest';
import { type Figure, medians, runBenchmark } from './harness.js';

const figure = (value: number): Figure => ({ name: 'Dispatch', unit: 'ms', value, baseline: 2, target: 4 });

it.each([
  [8, true, '| Dispatch | 8.00 ms | 2.00 ms | 4.00 | ≤ 4 | met |'],
  [8.1, false, '| Dispatch | 8.10 ms | 2.00 ms | 4.05 | ≤ 4 | **missed** |'],
  [NaN, false, '**missed**'],
])('judges %d ms against four times 2 ms', async (value, isMet, row) => {
  const print = vi.fn();
  expect(await runBenchmark('demo', async () => [figure(1), figure(value)], print)).toBe(isMet);
  expect(print).toHaveBeenCalledWith(expect.stringContaining(row));
});

it('shows a figure without a target, and does not judge it', async () => {
  const print = vi.fn();
  expect(await runBenchmark('demo', async () => [{ ...figure(90), target: undefined }], print)).toBe(true);
  expect(print).toHaveBeenCalledWith(expect.stringContaining('| 45.00 |  |  |'));
});

it('cleans up in reverse after a failure', async () => {
  const ended: string[] = [];
  const run = runBenchmark('demo', async (defer) => {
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
