import { expect, it } from 'vitest';
import { nearestNames, unknownName } from './nearest.js';

const KNOWN = ['tags', 'name', 'lines', 'due_date', 'delete', 'delete-todo', 'web', 'priority'];

it.each([
  ['wbe', ['web']],
  ['tag', ['tags']],
  ['Due-Date', ['due_date']],
  ['prioirty', ['priority']],
  ['delet', ['delete', 'delete-todo']],
  ['add_tags', []],
  ['since', []],
  ['recurrence', []],
  ['complete', []],
])('for %s suggests %j', (wanted, suggested) => {
  expect(nearestNames(wanted, KNOWN)).toEqual(suggested);
});

it('gives the next step, with or without a suggestion', () => {
  expect(['wbe', 'db'].map((name) => unknownName('process', name, KNOWN, 'List them.').hint)).toEqual([
    'Nearest: web. List them.',
    'List them.',
  ]);
});
