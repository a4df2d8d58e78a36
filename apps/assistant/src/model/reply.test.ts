import fc from 'fast-check';
import { expect, test } from 'vitest';
import { assembleCalls } from './reply.js';

test('calls come out whole, however their deltas are cut, numbered and signed', () => {
  const call = fc.record({
    name: fc.constantFrom('add', 'list'),
    text: fc.jsonValue().map((value) => JSON.stringify({ value })),
    cut: fc.nat(12),
  });
  const style = fc.record({
    index: fc.constantFrom('none', 'zero', 'right'),
    id: fc.constantFrom('empty', 'same', 'own'),
    signedAt: fc.constantFrom('start', 'end', 'call'),
  });
  const property = fc.property(
    fc.array(call, { minLength: 1, maxLength: 4 }),
    style,
    (calls, { signedAt, ...uses }) => {
      const deltas = calls.flatMap(({ name, text, cut }, place) => {
        const index = { zero: 0, right: place }[uses.index];
        const id = { empty: '', same: 'id', own: `id${place}` }[uses.id];
        return [
          { index, id, function: { name, arguments: text.slice(0, cut) } },
          { index, function: { arguments: text.slice(cut) } },
        ];
      });
      if (signedAt === 'call') deltas[0].extra_content = 'signed';
      else deltas[signedAt === 'start' ? 'unshift' : 'push']({ extra_content: 'signed' });
      const assembled = assembleCalls(deltas);
      expect(assembled.map((call) => [call.name, call.arguments, call.extra_content])).toEqual(
        calls.map(({ name, text }, place) => [name, text, place === 0 ? 'signed' : undefined]),
      );
      expect(new Set(assembled.map(({ id }) => id)).size).toBe(calls.length);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});
