import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseReply } from './reply-line.js';

test.each([
  [' Y ', 'permission', { allow: true }],
  ['always', 'permission', { allow: true, remember: true }],
  ['n', 'permission', { allow: false }],
  ['deny: use npm ci', 'permission', { allow: false, answer: 'use npm ci' }],
  ['never push', 'permission', { allow: false, answer: 'push', remember: true }],
  ['yes, but not on main', 'permission', undefined],
  ['nope', 'permission', undefined],
  ['', 'question', undefined],
  ['no', 'question', { answer: 'no' }],
  ['deny', 'question', { allow: false }],
])('%j to a %s is %j', (line, kind, expected) => {
  expect(parseReply(line, kind)).toEqual(expected);
});

test('only a plain yes allows', () => {
  const words = fc.array(fc.oneof(fc.constantFrom('y', 'yes', 'allow', 'always', 'n', ' '), fc.string()), {
    maxLength: 3,
  });
  fc.assert(
    fc.property(words, (parts) => {
      const line = parts.join('');
      const isYes = ['y', 'yes', 'allow', 'always'].includes(line.trim().toLowerCase());
      expect(parseReply(line, 'permission')?.allow === true).toBe(isYes);
    }),
    { seed: 1, numRuns: 300 },
  );
});
