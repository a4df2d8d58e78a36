import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Lifetime } from './lifetime.js';

test('in any order of events, it never ends under a held call or with work queued', async () => {
  const outcomes = new Set();
  await fc.assert(
    fc.asyncProperty(fc.scheduler(), fc.array(fc.boolean(), { maxLength: 3 }), async (scheduler, calls) => {
      let hasWork = false;
      // The answer is as old as the question, as a database's is.
      const activity = {
        hasWork: () => scheduler.schedule(Promise.resolve(hasWork)),
        requestCount: () => 0,
      };
      const lifetime = new Lifetime(activity, 0);
      let atEnd;
      lifetime.signal.onabort = () => (atEnd = { calls: lifetime.calls, hasWork });
      const later = () => scheduler.schedule(Promise.resolve());
      const events = calls.map(async (queuesWork) => {
        await later();
        const done = later().then(() => (hasWork ||= isHeld && queuesWork));
        const isHeld = lifetime.hold(done);
        expect(isHeld).toBe(atEnd === undefined);
        await done;
      });
      await scheduler.waitFor(Promise.all([...events, later().then(() => lifetime.endIfUnused('test'))]));
      outcomes.add(atEnd && JSON.stringify(atEnd));
    }),
    { seed: 3, numRuns: 200 },
  );
  expect(outcomes).toEqual(new Set([undefined, '{"calls":0,"hasWork":false}']));
});

test('it waits for its first call, and for direct requests to cease', async () => {
  let requests = 0;
  const lifetime = new Lifetime({ hasWork: async () => false, requestCount: () => requests }, 0);
  await lifetime.endIfIdle();
  expect(lifetime.hold(Promise.resolve())).toBe(true);
  requests++;
  await lifetime.endIfIdle();
  expect(lifetime.signal.aborted).toBe(false);
  await lifetime.endIfIdle();
  expect(lifetime.signal.reason).toBe('idle');
});

test.each([-3_600_000, 7_200_000])(
  'a clock step of %i ms neither shortens nor extends the idle time',
  async (ms) => {
    onTestFinished(() => void vi.useRealTimers());
    vi.useFakeTimers({ toFake: ['Date', 'performance'] });
    const startedAt = Date.now();
    const lifetime = new Lifetime({ hasWork: async () => false, requestCount: () => 0 }, 300_000);
    vi.setSystemTime(startedAt + ms);
    vi.advanceTimersByTime(299_000);
    await lifetime.endIfIdle();
    expect(lifetime.signal.aborted).toBe(false);
    vi.advanceTimersByTime(1000);
    await lifetime.endIfIdle();
    expect(lifetime.signal.reason).toBe('idle');
  },
);
