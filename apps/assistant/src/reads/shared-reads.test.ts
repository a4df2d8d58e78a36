import { expect, onTestFinished, test, vi } from 'vitest';
import { Reading } from './shared-reads.js';

test.each([
  [50, 2500, false],
  [5000, 7500, true],
  [5000, 10_000, false],
  [60_000, 15_000, false],
])('after an answer in %i ms, a silence of %i ms is on pace: %s', async (tookMs, silentMs, isOnPace) => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const first = new Reading(Promise.resolve({ envelope: { success: true } }), 0, undefined);
  vi.advanceTimersByTime(tookMs);
  await first.finished;
  const second = new Reading(new Promise(() => {}), 0, first);
  vi.advanceTimersByTime(silentMs);
  expect(second.isOnPace).toBe(isOnPace);
});
