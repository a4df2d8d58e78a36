import { expect, test } from 'vitest';
import { changesOf, draftOf } from './todo-draft.js';
import { requestFor } from './todo-views.js';
import { outlineOf, tagLabel, titlesIn, withPinned } from './todo.js';

test('a family stands where its first member did, and a sub-task without its parent stands alone', () => {
  const todos = [[3, 2], [5], [6, 99], [4, 1], [2, 1], [1]].map(([id, parent_id]) => ({ id, parent_id }));
  expect(outlineOf(todos).map(({ todo, depth }) => '-'.repeat(depth) + todo.id)).toEqual([
    '1',
    '-2',
    '--3',
    '-4',
    '5',
    '6',
  ]);
});

test('a pasted list loses its bullets and blank lines, and a single line nothing', () => {
  expect(titlesIn('- [ ] Milk\r\n\n * Eggs\n-5 °C')).toEqual(['Milk', 'Eggs', '-5 °C']);
  expect(titlesIn('1. One\n-\n– Two\n- [x] Three\n1.5 l milk')).toEqual([
    'One',
    'Two',
    'Three',
    '1.5 l milk',
  ]);
  expect(titlesIn('- Milk\n')).toEqual(['- Milk']);
});

const todo = {
  title: 'Rent',
  due_date: '2099-07-01T07:00:00.000Z',
  due_local: '2099-07-01T09:00:00+02:00',
  tags: ['home', 'money'],
  blocked_by: [1, 2],
};

test('only what was edited is sent, on top of what others did meanwhile', () => {
  const before = draftOf(todo);
  const after = { ...before, tags: 'Home, flat,', blockers: [2, 3] };
  const latest = { ...todo, tags: [...todo.tags, 'chat'], blocked_by: [1, 2, 9] };
  expect(changesOf(before, before, latest, true)).toEqual({});
  expect(changesOf(before, after, latest, true)).toEqual({
    add_tags: ['flat'],
    remove_tags: ['money'],
    blocked_by: [2, 9, 3],
  });
  expect(changesOf(before, after, latest, false).tags).toEqual(['home', 'chat', 'flat']);
});

test('a tag has one sign, and one that was stored with it is not changed by another edit', () => {
  expect(['phone', '#phone'].map(tagLabel)).toEqual(['#phone', '#phone']);
  const todo = { title: 'Call', tags: ['#phone', 'home'] };
  const edited = { ...draftOf(todo), tags: '#phone, #home, #new' };
  expect(changesOf(draftOf(todo), edited, todo, true)).toEqual({ add_tags: ['new'] });
});

test('a pinned todo comes first and once, unless its parent is listed', () => {
  const [one, two, child, orphan] = [{ id: 1 }, { id: 2 }, { id: 3, parent_id: 1 }, { id: 4, parent_id: 9 }];
  expect(withPinned([one, two], [child, orphan, two])).toEqual([orphan, two, one, child]);
});

test.each([
  ['today', '', 'list_todos', { due_to: 'today' }],
  ['today', '#a  #b', 'list_todos', { due_to: 'today', tags: ['a', 'b'] }],
  ['today', ' milk #a', 'search_todos', { status: 'active', keyword: 'milk #a' }],
  ['done', '#', 'search_todos', { status: 'completed', keyword: '#' }],
  ['constructor', ' ', 'list_todos', { status: 'active' }],
])('the view %s with the search "%s" asks %s', (view, search, tool, args) => {
  expect(requestFor(view, search, () => true)).toMatchObject({ tool, args });
});
