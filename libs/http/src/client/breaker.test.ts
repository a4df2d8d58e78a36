import assert from 'node:assert/strict';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Breaker } from './breaker.js';

test('it refuses exactly while open, and lets few trials through', () => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const property = fc.property(
    fc.array(fc.constantFrom('alive', 'outage', 'outage', 'unknown', 'wait'), { size: 'large' }),
    (steps) => {
      const breaker = new Breaker({ threshold: 3, recoveryMs: 1000, trials: 2 });
      let failures = 0;
      let hasRested = false;
      for (const step of steps) {
        const entered = [breaker.enter(), breaker.enter(), breaker.enter()].filter(Boolean);
        // `expect` is slow enough to matter in so many steps.
        assert.equal(entered.length, failures < 3 ? 3 : hasRested ? 2 : 0);
        entered.forEach((judge, index) => judge(index === 0 && step !== 'wait' ? step : 'unknown'));
        if (step === 'wait') vi.advanceTimersByTime(1000);
        if (entered.length > 0 && step === 'alive') failures = 0;
        if (entered.length > 0 && step === 'outage') [failures, hasRested] = [failures + 1, false];
        hasRested ||= step === 'wait';
      }
      expect(breaker.failures).toBe(failures);
    },
  );
  fc.assert(property, { seed: 1 });
});
