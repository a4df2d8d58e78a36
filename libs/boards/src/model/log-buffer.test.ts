import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bufferOf, lineCountOf, trimmed, withNewer, withOlder } from './log-buffer.js';

const PAGE = 3;
const linesOf = (from, to) => Array.from({ length: to - from }, (_, index) => String(from + index));

/** What `get_logs` answers for a log whose cursors are line numbers. */
function pageBefore(end, offset) {
  const start = Math.max(0, end - offset - PAGE);
  return {
    lines: linesOf(start, end - offset),
    cursor: String(end),
    next_offset: start ? end - start : undefined,
  };
}

test('however it grows, is trimmed and is read back, a buffer is one stretch that leads to the top', () => {
  const steps = fc.array(fc.tuple(fc.constantFrom('newer', 'older', 'trim'), fc.nat(6)), { maxLength: 30 });
  fc.assert(
    fc.property(fc.nat(12), steps, (initial, todo) => {
      let size = initial;
      let buffer = bufferOf(pageBefore(size, 0));
      const loadOlder = () => withOlder(buffer, pageBefore(Number(buffer.older.before), buffer.older.offset));
      const shown = () => buffer.chunks.flatMap(({ lines }) => lines);
      for (const [step, count] of todo) {
        const before = lineCountOf(buffer);
        if (step === 'newer')
          buffer = withNewer(buffer, { lines: linesOf(size, (size += count)), cursor: String(size) });
        else if (step === 'trim') buffer = trimmed(buffer, count + 1);
        else if (buffer.older) buffer = loadOlder();
        expect(lineCountOf(buffer)).toBeGreaterThanOrEqual(Math.min(before, count + 1));
        expect(shown()).toEqual(linesOf(size - lineCountOf(buffer), size));
        expect(new Set(buffer.chunks.map(({ id }) => id)).size).toBe(buffer.chunks.length);
      }
      while (buffer.older) buffer = loadOlder();
      expect(shown()).toEqual(linesOf(0, size));
    }),
    { seed: 18 },
  );
});

test('a log that is followed all day keeps only its end', () => {
  let buffer = bufferOf(pageBefore(0, 0));
  for (let size = 1; size <= 100; size++)
    buffer = trimmed(withNewer(buffer, { lines: [`${size}`], cursor: `${size}` }), 5);
  expect([lineCountOf(buffer), buffer.older]).toEqual([5, { before: '95', offset: 0 }]);
});

test('lines that a rotation took leave a mark, in either direction', () => {
  const lost = { lines: [], gap: 'certain', cursor: '9' };
  const { chunks, older } = withOlder([lost, lost].reduce(withNewer, bufferOf(pageBefore(5, 0))), lost);
  expect([chunks.map(({ gap }) => gap), older]).toEqual([['certain', undefined, 'certain'], undefined]);
});
