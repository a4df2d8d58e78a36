import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatAge, formatCost, plural } from './format.js';
import { hrefOf, parseRoute } from './route.js';

test('any name and any filter come back from an address', () => {
  const text = fc.oneof(
    fc.string({ unit: 'grapheme', minLength: 1 }),
    fc.constantFrom('a/b?c#d', '100%', '..', 'a+b &c'),
  );
  const property = fc.property(fc.array(text, { maxLength: 2 }), text, (parts, q) => {
    const { hash } = new URL(hrefOf('processes', parts, { q, host: undefined }), 'http://127.0.0.1/');
    expect(parseRoute(hash)).toEqual({ view: 'processes', parts, query: { q } });
  });
  fc.assert(property, { seed: 1 });
});

test('an unknown or broken address still shows something', () => {
  expect(['', '#code=abc', '#/nowhere/1'].map((hash) => parseRoute(hash).view)).toEqual([
    'inbox',
    'inbox',
    'inbox',
  ]);
  expect(parseRoute('#/agents/100%').parts).toEqual(['100%']);
});

test('formats ages, costs and counts', () => {
  expect([-5, 59_999, 60_000, 47 * 36e5, 48 * 36e5].map(formatAge)).toEqual([
    '0 s',
    '59 s',
    '1 min',
    '47 h',
    '2 days',
  ]);
  expect([0, 0.001, 1.5].map(formatCost)).toEqual(['$0.00', '<$0.01', '$1.50']);
  expect([plural(1, 'file'), plural(2000, 'file')]).toEqual(['1 file', '2,000 files']);
});
