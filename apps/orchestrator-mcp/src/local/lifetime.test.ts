import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Lifetime } from './lifetime.js';

test('in any order of events, it never ends under a held call or with work queued', async () => {
  const outcomes = new Set();
  await fc.assert(
    fc.asyncProperty(fc.scheduler(), fc.array(fc.boolean(), { maxLength: 3 }), async (scheduler, calls) => {
      let hasWork = false;
      // The answer is as old as the question, as a database's is.
      const activity = {
        hasWork: () => scheduler.schedule(Promise.resolve(hasWork)),
        lastRequestAt: () => 0,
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
  let requestAt = 0;
  const lifetime = new Lifetime({ hasWork: async () => false, lastRequestAt: () => requestAt }, 0);
  await lifetime.endIfIdle();
  expect(lifetime.hold(Promise.resolve())).toBe(true);
  requestAt = Date.now() + 60_000;
  await lifetime.endIfIdle();
  expect(lifetime.signal.aborted).toBe(false);
  requestAt = 0;
  await lifetime.endIfIdle();
  expect(lifetime.signal.reason).toBe('idle');
});
