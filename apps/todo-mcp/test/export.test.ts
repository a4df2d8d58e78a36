import fs from 'node:fs';
import { startBin } from '@quarterdeck/testing';
import { parse } from 'csv-parse/sync';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ENGINES, openList, usePostgres } from './open-list.js';
import {
  exportedTodos,
  exportOf,
  exportText,
  fileWith,
  fillList,
  importText,
  refusalOf,
  runPiped,
} from './transfer.js';

usePostgres();

describe.each(ENGINES)('on %s', (engine) => {
  test.each(ENGINES)('an export comes back whole on %s', async (other) => {
    const [list, copy] = [await openList(engine), await openList(other, { TZ: 'Asia/Tokyo' })];
    await fillList(list);
    const text = await exportText(list);
    expect(text.split('\n')).toHaveLength(7 + 3);
    expect(await importText(copy, text)).toBe('Imported 7 todos from an export.\n');
    expect(await exportText(copy)).toBe(text);
    for (const filter of [{}, { ready: true }, { ready: false }, { tags: ['home'] }, { status: 'deleted' }])
      expect(await copy.titles(filter)).toEqual(await list.titles(filter));
    expect((await copy.add('next')).id).toBe(8);
    for (const each of [list, copy])
      expect(await importText(each, text)).toBe(
        'Imported 0 todos from an export. Skipped 7 that the list has already: an import never overwrites.\n',
      );
  });

  test('links follow new ids, also to the todos of an earlier import', async () => {
    const list = await openList(engine);
    await list.add('mine');
    expect(await importText(list, exportOf([{ id: 1 }]))).toContain('under new ids');
    const more = [
      { id: 1, title: 'renamed' },
      { id: 2, parent_id: 1, blocked_by: [3, 99], next_id: 3 },
      { id: 3 },
    ];
    expect(await importText(list, exportOf(more))).toContain('not in the file, dropped (1): todo 2 "t2"');
    expect((await exportedTodos(list)).slice(1)).toMatchObject([
      { id: 2, title: 't1' },
      { id: 3, parent_id: 2, blocked_by: [4], next_id: 4 },
      { id: 4 },
    ]);
    expect(await list.titles({ ready: true })).toEqual(['mine', 't3']);
  });

  test('a todo that went to another list and back is known', async () => {
    const [list, other] = [await openList(engine), await openList('SQLite')];
    await other.add('theirs');
    await list.add('mine');
    await importText(other, await exportText(list));
    await importText(list, await exportText(other));
    expect(await list.titles()).toEqual(['mine', 'theirs']);
  });

  test("a cycle is refused, also one through the list's own links", async () => {
    const list = await openList(engine);
    await importText(list, exportOf([{ id: 1 }, { id: 2, blocked_by: [1] }]));
    expect(
      await refusalOf(list, exportOf([{ id: 1 }, { id: 2 }, { id: 3, parent_id: 1, blocked_by: [2] }])),
    ).toContain('"t3" is blocked by "t2", which is blocked by "t1", which waits for its sub-task "t3"');
  });

  test('a dry run says what the real one does, and uses no id', async () => {
    const list = await openList(engine);
    const text = '(D) Call @phone due:2099-01-02\nWrite';
    const loss = 'Not carried over as it was:\n  Priority below (C), made low (1): line 1 "Call"\n';
    expect(await importText(list, text, '--dry-run')).toBe(
      `Would import 2 todos from todo.txt.\n  1 "Call", due Friday 2099-01-02, low priority, tags "phone"\n  2 "Write"\n${loss}Nothing was changed.\n`,
    );
    expect((await list.add('first')).id).toBe(1);
    expect(await importText(list, text)).toBe(`Imported 2 todos from todo.txt.\n${loss}`);
  });

  test('an import does not use the id of a removed repeat again', async () => {
    const list = await openList(engine);
    await list.add('daily', { recurrence: 'every day' });
    await list.call('update_todo', { id: 1, status: 'completed' });
    await list.call('undo_todo_change', { id: 1 });
    await importText(list, 'new');
    expect((await exportedTodos(list)).map(({ id }) => id)).toEqual([1, 3]);
  });
});

test('any text survives an export', async () => {
  const [list, copy] = [await openList('SQLite'), await openList('SQLite')];
  const texts = fc.sample(
    fc.string({
      unit: fc.oneof(
        fc.string({ unit: 'binary', maxLength: 1 }),
        fc.string({ unit: 'binary-ascii', maxLength: 1 }),
      ),
    }),
    { seed: 1, numRuns: 60 },
  );
  for (const text of texts) await list.add(`a${text}`, { description: text, tags: [`t${text}`] });
  const text = await exportText(list);
  await importText(copy, text);
  expect(await exportText(copy)).toBe(text);
  expect(await exportedTodos(copy)).toHaveLength(60);
});

const REPEAT = { text: 'x', rule: 'FREQ=OFTEN', start: '2030-01-01', zone: 'UTC' };

test.each([
  [exportOf([], 2), /version 2.*\nNext: Update/],
  [exportOf([{ id: 1 }]).slice(0, -9), /truncated JSON/],
  [exportOf([{ id: 1 }, { id: 1 }]), /Todo 1: an earlier todo has the same id/],
  [exportOf([{ id: 1 }, { id: 2, due_date: '2031-02-30' }]), /Todo 2: due_date is "2031-02-30": must be a/],
  [exportOf([{ id: 1, recurrence: 'x', repeat: REPEAT }]), /repeat.rule .* cannot have FREQ=OFTEN/],
  [exportOf([{ id: 1, recurrence: 'daily' }]), /recurrence is "daily"/],
  ['{"name": "a package"}', /neither/],
  ['[{"title": "a", "description": "b", "status": "pending"}]', /neither/],
  ['[1, 2, 3]', /neither/],
  ['[\n{"description":"a","entry":"20300101T000000Z"},\n', /truncated JSON/],
  ['Using a profile\n{"description":"a","entry":"20300101T000000Z"}', /line 1 is broken/],
  ['['.repeat(5000), /nested more than/],
  ['Name,Due\nBuy milk,2031-01-01\n', /a CSV without/],
  ['Name, Due\nBuy milk, 2031-01-01\n', /a CSV without/],
  ['My list\nTask name;Due\n"a\nb";2031-01-01\nc;\n', /a CSV without/],
  ['<?xml version="1.0"?>\n<a/>', /XML/],
  ['BEGIN:VCALENDAR\nEND:VCALENDAR', /iCalendar/],
  ['- [x] Milk', /Markdown/],
  ['PK\u0003\u0004\0\0', /binary/],
  [Buffer.from([0x89, 0x50, 0x4e, 0x47]), /not UTF-8/],
  ['\n', /empty/],
  ['a\n'.repeat(250_001), /more than 250000 todos/],
])('import refuses case %#', async (content, cause) => {
  expect(await refusalOf(await openList('SQLite'), content)).toMatch(cause);
});

test('a missing or oversized file and an unknown zone are named', async () => {
  const { run } = await openList('SQLite');
  const file = fileWith('a');
  expect((await run('import', `${file}.txt`)).output).toContain('input.txt does not exist');
  expect(await run('import', file, '--time-zone', 'Mars')).toMatchObject({ status: 2 });
  fs.truncateSync(file, 2 ** 28 + 1);
  expect((await run('import', file)).output).toContain('over 256 MiB');
});

test('--format overrules the content', async () => {
  const list = await openList('SQLite');
  await importText(list, 'milk,eggs\nnails,glue', '--format', 'todotxt');
  expect(await list.titles()).toEqual(['milk,eggs', 'nails,glue']);
});

test('in the CSV, text stays text', async () => {
  const list = await openList('SQLite');
  const guarded = [
    '=1+1',
    '+49 30',
    '-x',
    '@a',
    '007',
    '3/4',
    'Jan 5',
    'TRUE',
    '€5',
    '10 am',
    '(123)',
    '#N/A',
  ];
  for (const title of [...guarded, 'Grüße;=1, "so"\nweiter']) await list.add(title, { description: title });
  const text = await exportText(list, '--format', 'csv');
  expect(text).toMatch(/^\uFEFFid,title,/);
  const rows = parse(text, { bom: true, columns: true });
  for (const column of ['title', 'description'])
    expect(rows.map((row) => row[column])).toEqual([
      ...guarded.map((title) => `'${title}`),
      'Grüße;=1, "so"\nweiter',
    ]);
  expect(await refusalOf(list, text)).toContain('use the JSON export');
});

test('an export is not masked but says so, and a report is masked', async () => {
  const list = await openList('SQLite', { MCP_AUTH_TOKEN: 'k3y-42' });
  expect(await importText(list, 'Use k3y-42 \u001b[2J', '--dry-run')).toContain('"Use [redacted] "');
  await list.add('Use k3y-42');
  expect(await runPiped(list, ['--read-only', 'export'])).toEqual({
    status: 0,
    stdout: expect.stringContaining('"Use k3y-42"'),
    stderr: 'The export holds a configured secret, unmasked, in 1 todo (1). Keep it private.\n',
  });
});

test('a slow reader gets everything, and one that leaves makes the export fail', async () => {
  const list = await openList('SQLite');
  await importText(list, 'A line\n'.repeat(5000));
  const slow = startBin('todo-mcp', ['export'], list.env);
  slow.child.stdout.on('data', () => {
    slow.child.stdout.pause();
    setTimeout(() => slow.child.stdout.resume(), 10);
  });
  expect(await slow.exited).toBe(0);
  await expect.poll(() => slow.output.stdout.length).toBe((await exportText(list)).length);

  const cut = startBin('todo-mcp', ['export'], list.env);
  cut.child.stdout.once('data', () => cut.child.stdout.destroy());
  expect([await cut.exited, cut.output.stderr]).toEqual([
    1,
    expect.stringContaining('The export is incomplete'),
  ]);
});
