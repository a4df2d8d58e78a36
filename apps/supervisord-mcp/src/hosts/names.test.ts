import fc from 'fast-check';
import { expect, it } from 'vitest';
import { Protection } from '../control/protection.js';
import { selectByName } from './names.js';

const rowsOf = (...names) =>
  names.map((name) => ({ name, group: name.split(':')[0], shortName: name.split(':').at(-1) }));
const rows = rowsOf('db', 'shop:web', 'shop:job1', 'shop:job2', 'webhook');
const selected = (name, from = rows) => selectByName(from, name).map((row) => row.name);

it.each([
  ['all', ['db', 'shop:web', 'shop:job1', 'shop:job2', 'webhook']],
  ['db:db', ['db']],
  ['web', ['shop:web']],
  ['web*', ['shop:web', 'webhook']],
  ['shop:job?', ['shop:job1', 'shop:job2']],
  ['*op', ['shop:web', 'shop:job1', 'shop:job2']],
  ['*:web', ['shop:web']],
])('selects %s', (name, names) => expect(selected(name)).toEqual(names));

it('refuses a glob that matches nothing, also across the colon', () => {
  expect(() => selected('s*web')).toThrow('s*web');
});

it('lets a real name outrank all and globs', () => {
  expect(selected('all', rowsOf('g:all', 'x'))).toEqual(['g:all']);
  expect(selected('a*', rowsOf('a*:one', 'ab'))).toEqual(['a*:one']);
});

it('selects and protects every process by its listed name', () => {
  const word = fc.string({
    unit: fc.constantFrom('a', 'l', '*', '?', '[', '%', 'é'),
    minLength: 1,
    maxLength: 3,
  });
  const name = fc.oneof(
    word,
    fc.tuple(word, word).map(([group, member]) => `${group}:${member}.`),
  );
  fc.assert(
    fc.property(fc.uniqueArray(name), (names) => {
      const all = rowsOf(...names);
      for (const row of all) {
        expect(selectByName(all, row.name)).toEqual([row]);
        expect(new Protection([row.name]).isProtected(row)).toBe(true);
      }
    }),
    { seed: 4 },
  );
});
