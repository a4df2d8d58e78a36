import { expect, test } from 'vitest';
import { allowsHost, commonHosts, SandboxField } from './sandbox.js';

test('reads sandbox as people write it', () => {
  const read = (value: unknown): unknown => SandboxField.parse(value);
  expect([true, { read: ['~/docs'] }, false, null].map(read)).toEqual([
    { allow: [], read: [] },
    { allow: [], read: ['~/docs'] },
    undefined,
    undefined,
  ]);
});

test.each([
  ['yes', 'Write true'],
  [{ alow: [] }, 'alow'],
  [{ allow: ['localhost:80'] }, '1024 or above'],
  [{ read: ['docs'] }, 'begins with / or ~/'],
  ...['https://a.test', '*', 'a.test:70000', 'localhost', '*.1.2.3', '0x7f.1:80'].map((host) => [
    { allow: [host] },
    'Write a host as',
  ]),
])('refuses %j and says how to write it', (value, words) => {
  expect(SandboxField.safeParse(value).error?.message).toContain(words);
});

test.each([
  ['a.test', 'A.test', 443, true],
  ['a.test', 'a.test', 22, false],
  ['a.test', 'b.a.test', 443, false],
  ['a.test:22', 'a.test', 22, true],
  ['*.a.test', 'c.b.a.test', 80, true],
  ['*.a.test', 'a.test', 80, false],
  ['*.a.test', 'ba.test', 80, false],
  ['*.a.test', '*.a.test', 80, false],
  ['localhost:8080', '127.0.0.1', 8080, true],
])('the rule %s, asked for %s at %i, gives %s', (rule, host, port, isAllowed) => {
  expect(allowsHost([rule], host, port)).toBe(isAllowed);
});

test('two lists have in common only what both allow', () => {
  const first = ['*.a.test', 'b.test:443', 'c.test:22', 'd.test'];
  const second = ['x.a.test', '*.y.a.test', 'b.test', 'c.test', '*.d.test'];
  const common = ['x.a.test', '*.y.a.test', 'b.test:443'];
  expect([commonHosts(first, second), commonHosts(second, first)]).toEqual([common, common]);
});
