import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatOf } from '../src/transfer/detect.js';
import { readTodoTxt } from '../src/transfer/read-todotxt.js';
import { openList, setNow } from './open-list.js';
import { exportedTodos, importText, newReading, refusalOf } from './transfer.js';

test.each([
  [
    '(A) 2031-01-05 Ring @mum about it +Family due:2031-02-07',
    {
      title: 'Ring @mum about it',
      priority: 'high',
      tags: ['mum', 'family'],
      due_date: '2031-02-07',
      created_at: '2031-01-04T23:00:00.000Z',
    },
  ],
  [
    'x 2031-01-06 2031-01-05 Done pri:C',
    { title: 'Done', status: 'completed', priority: 'low', completed_at: '2031-01-05T23:00:00.000Z' },
  ],
  ['x 2031-01-06 (A) 2031-01-05 Done', { title: 'Done', priority: 'high' }],
  ['x Done rec:1w', { status: 'completed', completed_at: null, recurrence: null, description: 'rec:1w' }],
  [
    'X (b) 2+2 a@b.test at 10:30 https://a.test/?due:1 k:v',
    { title: 'X (b) 2+2 a@b.test at 10:30 https://a.test/?due:1 k:v', status: 'active', tags: null },
  ],
  ['Rent due:2031-01-31 rec:+1m t:2031-01-20', { recurrence: 'every month', description: 't:2031-01-20' }],
  ['Water rec:3d', { recurrence: 'every 3 days after completion', due_date: null }],
  ['Work rec:+1b', { recurrence: 'every weekday' }],
  ['Odd rec:5b due:someday', { recurrence: null, due_date: null, description: 'due:someday\nrec:5b' }],
  ['Call +49301234 @phone', { title: 'Call +49301234' }],
  ['+only @tags', { title: '+only @tags', tags: ['only', 'tags'] }],
  [`${'a'.repeat(198)}🎉 end`, { title: `${'a'.repeat(198)}…`, description: '…🎉 end' }],
])('reads line %#', async (line, todo) => {
  const list = await openList('SQLite');
  await importText(list, line);
  expect(await exportedTodos(list)).toMatchObject([todo]);
});

test.each([
  '[ ] Milk',
  '[home] Milk',
  '{later} Milk',
  'Milk, eggs\nNails, glue and tape',
  'Pay 1,200 rent\nSave 5,000 for a car\nRest',
  '(A) a,b\n(B) c,d',
])('%j is a todo.txt', (text) => expect(formatOf(text)).toBe('todotxt'));

test('every broken line is named, and none is imported', async () => {
  const output = await refusalOf(
    await openList('SQLite'),
    'Fine\n\nA due:03/04/2031\n2031-02-30 B\nx 2031-01-01',
  );
  expect(output).toMatch(
    /Line 3: "due:03\/04\/2031" is no date. Write .*\nLine 4: "2031-02-30".*\nLine 5: the title is blank/,
  );
});

test('a later import of the edited file adds only its new lines', async () => {
  const list = await openList('SQLite');
  setNow('2031-01-01T12:00Z');
  await importText(list, 'Milk\nMilk\n(A) 2030-12-01 Call +a\nWater rec:+1d\n');
  setNow('2031-01-09T12:00Z');
  const edited =
    '\uFEFFMilk\r\nNew\r\nWater rec:+1d \r\nx 2031-01-02 2030-12-01 Call +a pri:A\r\nx Milk\r\nx Milk';
  expect(await importText(list, edited)).toContain('Imported 2 todos from todo.txt. Skipped 4');
  expect(await list.titles()).toEqual(['Water', 'Milk', 'Milk', 'Call', 'Milk', 'New']);
});

test('a new task is not taken for a finished one of the same words', async () => {
  const list = await openList('SQLite');
  await importText(list, 'x 2031-01-06 2031-01-01 Milk\nx Eggs');
  expect(await importText(list, '2031-02-01 Milk\nEggs')).toMatch(
    /Imported 1 [^]*Skipped, though .* line 2 "Eggs"/,
  );
});

test('--time-zone says when a day begins', async () => {
  const list = await openList('SQLite');
  await importText(list, '2031-01-05 a', '--time-zone', 'Asia/Tokyo');
  expect(await exportedTodos(list)).toMatchObject([{ created_at: '2031-01-04T15:00:00.000Z' }]);
});

test('no word is lost, and neither order nor ticking off changes an origin', () => {
  const word = fc.stringMatching(/^[+@]?[a-o0-9é:/]{1,40}$/);
  const lines = fc.array(fc.array(word, { minLength: 1, maxLength: 30, size: 'max' }), { maxLength: 6 });
  const read = (texts) => readTodoTxt(texts.join('\n'), newReading()).todos.map(({ row }) => row);
  const origins = (texts) => new Set(read(texts).map(({ origin }) => origin));
  fc.assert(
    fc.property(lines, (all) => {
      const texts = all.map((words) => words.join(' '));
      for (const [at, { title, description, tags }] of read(texts).entries())
        for (const each of all[at])
          expect(`${title} ${description} ${tags}`).toContain(each.replace(/^[+@]/, ''));
      expect(origins([...texts, ...texts]).size).toBe(2 * texts.length);
      expect(origins(texts.map((text) => `x 2031-01-01 ${text}`).reverse())).toEqual(origins(texts));
    }),
    { seed: 1, numRuns: 100 },
  );
});
