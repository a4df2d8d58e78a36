import { stringify } from 'csv-stringify/sync';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readTodoist } from '../src/transfer/read-todoist.js';
import { openList, setNow } from './open-list.js';
import { exportedTodos, importText, newReading, refusalOf } from './transfer.js';

const HEADER =
  'TYPE,CONTENT,DESCRIPTION,PRIORITY,INDENT,AUTHOR,RESPONSIBLE,DATE,DATE_LANG,TIMEZONE,DURATION,DURATION_UNIT,DEADLINE,DEADLINE_LANG';
const PROJECT = `${HEADER}
meta,view_style=list,,,,,,,,,,,,
,,,,,,,,,,,,,
task,Plan the trip @travel,"Two
lines",1,1,me (1),,7 Feb 2031 17:00,en,Asia/Tokyo,30,minute,2031-03-01,en
note,Ask about the ferry,,,,me (1),,,,,,,,
task,Book,,2,2,me (1),,,en,,,None,2031-02-01,en
task,Pay,,4,3,me (1),,tomorrow,en,,,,,
task,Pack,,3,2,me (1),you (2),,en,,,,,
section,Chores,,,,,,,,,,,,
task,Water,,4,1,me (1),,every! 3 days,en,,,,,
task,Run,,4,1,me (1),,"every mon, fri at 9am",en,Europe/Berlin,,,,
task,Unclear,,4,1,me (1),,03/04/2031,en,,,,,
task,Müll,,4,1,me (1),,jeden Montag,de,,,,,
`;

test('reads a project, and says what it could not carry over', async () => {
  const list = await openList('SQLite');
  setNow('2031-01-01T12:00Z');
  const report = await importText(list, PROJECT);
  expect(await exportedTodos(list)).toMatchObject([
    {
      title: 'Plan the trip',
      tags: ['travel'],
      priority: 'high',
      due_date: '2031-02-07T08:00:00.000Z',
      description: 'Two\nlines\nDeadline: 2031-03-01\nDuration: 30 minute\nAsk about the ferry',
    },
    { title: 'Book', parent_id: 1, priority: 'medium', due_date: '2031-02-01', description: null },
    { title: 'Pay', parent_id: 2, priority: 'low', due_date: '2031-01-02' },
    { title: 'Pack', parent_id: 1, description: 'Assigned to: you (2)' },
    { title: 'Water', parent_id: null, tags: ['chores'], repeat: { after_completion: true } },
    { title: 'Run', due_date: '2031-01-03T08:00:00.000Z', recurrence: 'every mon, fri at 9am' },
    { title: 'Unclear', due_date: null, description: 'Date: 03/04/2031' },
    { title: 'Müll', due_date: null, description: 'Date: jeden Montag' },
  ]);
  expect(report).toContain('not understood, kept in the description (2): line 13 "Unclear", line 14 "Müll"');
  expect(report).toContain('begun from today (1): line 12 "Run"');
  expect(report).toContain('counted from today (1): line 8 "Pay"');

  setNow('2031-01-20T12:00Z');
  const edited = PROJECT.replace('task,Book', 'task,Insure,,4,2\ntask,Book').replaceAll('\n', '\r\n');
  expect(await importText(list, edited)).toContain('Imported 1 todo from Todoist. Skipped 8');
  expect((await exportedTodos(list)).at(-1)).toMatchObject({ title: 'Insure', parent_id: 1 });
});

test.each([
  'TYPE,CONTENT,PRIORITY,INDENT,AUTHOR,RESPONSIBLE,DATE,DATE_LANG\ntask,5" nails,4,1,,,2031-02-14,en',
  '\uFEFFsep=;\r\nType;Content;Priority;Date;;\r\nTask;"5"" nails";4,0;14.02.2031;;\r\n;;;;;\r\n',
  'My project\n\n"CONTENT"\t"TYPE"\t"PRIORITY"\t"DATE"\n5" nails \ttask\t4\t2/14/2031',
])('reads old columns, and file %# as a spreadsheet saves it', async (text) => {
  const list = await openList('SQLite');
  await importText(list, text);
  expect(await exportedTodos(list)).toMatchObject([
    { title: '5" nails', priority: 'low', due_date: '2031-02-14' },
  ]);
  expect(await importText(list, 'TYPE,CONTENT,DATE\ntask,5" nails,14 Feb 2031\nsection,Later')).toMatch(
    /Imported 0 [^]*Section with no task/,
  );
});

test.each([
  ['task,,4', /Line 3: the title is blank/],
  ['task,b,7', /Line 3: PRIORITY is "7". Write a number from 1 to 4/],
  ['chore,b,4', /Line 3: TYPE is "chore"/],
  ['task,b,4,c', /Line 3: "c" stands beyond the last column/],
  ['task,"b,4\ntask,27" screen,4', /Line 3: a quote is not closed/],
  ['task,"b,4', /line 3 is not closed/],
])('the row %s stops the import', async (row, cause) => {
  expect(await refusalOf(await openList('SQLite'), `TYPE,CONTENT,PRIORITY\ntask,a,4\n${row}\n`)).toMatch(
    cause,
  );
});

test('a day without a year that has just passed is overdue', async () => {
  const list = await openList('SQLite');
  setNow('2031-01-02T12:00Z');
  await importText(list, 'TYPE,CONTENT,DATE\ntask,a,30 Dec\ntask,b,6 Oct\ntask,c,wed');
  expect((await exportedTodos(list)).map(({ due_date }) => due_date)).toEqual([
    '2030-12-30',
    '2031-10-06',
    '2031-01-08',
  ]);
});

test('--tag keeps the tasks of two projects apart', async () => {
  const list = await openList('SQLite');
  for (const tag of ['Work', 'home', 'work'])
    await importText(list, 'TYPE,CONTENT,INDENT\ntask,Review,1\ntask,Plan,2', '--tag', tag);
  expect((await exportedTodos(list)).map(({ tags, parent_id }) => `${tags} ${parent_id}`)).toEqual([
    'work null',
    'work 1',
    'home null',
    'home 3',
  ]);
});

test('any text and any indents come through, with any delimiter', () => {
  const text = fc.stringMatching(/^[a-zé",;|][a-z ",;|\t\n]{0,20}[a-z"]$/);
  const tasks = fc.array(fc.tuple(text, fc.integer({ min: 1, max: 4 })), { maxLength: 8 });
  fc.assert(
    fc.property(tasks, fc.constantFrom(',', ';', '\t'), (rows, delimiter) => {
      const records = [
        ['TYPE', 'CONTENT', 'DATE', 'DESCRIPTION', 'INDENT'],
        ...rows.map((row) => ['task', 'a', '', ...row]),
      ];
      const { todos } = readTodoist(stringify(records, { delimiter }), newReading());
      expect(todos.map(({ row }) => [row.description, row.parent_id])).toEqual(
        rows.map(([description, indent], at) => [
          description,
          rows.slice(0, at).findLastIndex(([, above]) => above < indent) + 1 || null,
        ]),
      );
    }),
    { seed: 1, numRuns: 100 },
  );
});
