import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { withTextJoined } from './joined-text.js';

test('whatever the pieces and their pace, all text arrives in order and before the next event', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const pieces = fc.array(fc.tuple(fc.string({ minLength: 1, maxLength: 200 }), fc.nat(60)), {
    maxLength: 200,
    size: 'max',
  });
  const property = fc.property(pieces, (timed) => {
    const events = [];
    const emit = withTextJoined((event) => events.push(event), { accumulated: true });
    for (const [delta, pauseMs] of timed) {
      emit({ event: 'response_delta', data: { delta } });
      vi.advanceTimersByTime(pauseMs);
    }
    emit({ event: 'done' });
    expect([events.pop(), vi.getTimerCount()]).toEqual([{ event: 'done' }, 0]);
    let text = '';
    for (const { data } of events) expect(data.accumulated).toBe((text += data.delta));
    expect(text).toBe(timed.map(([delta]) => delta).join(''));
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});
