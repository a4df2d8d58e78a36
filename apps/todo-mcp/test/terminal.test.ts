import { openCommandLine } from '@quarterdeck/contract-suite';
import stringWidth from 'string-width';
import { expect, it } from 'vitest';
import { server } from '../src/server.js';
import { setNow } from './open-list.js';

const open = () => openCommandLine(server, { TZ: 'Asia/Tokyo' });

it('takes the short forms, and prints a line for each change', async () => {
  const { onTerminal, piped } = open();
  expect((await onTerminal('add Buy milk --tags money,home')).lines).toEqual(['Added todo 1 "Buy milk".']);
  expect((await onTerminal('add call list_todos again')).lines).toEqual([
    'Added todo 2 "call list_todos again".',
  ]);
  expect(JSON.parse((await piped('search buy milk --json')).stdout).data.todos).toMatchObject([
    { id: 1, tags: ['money', 'home'] },
  ]);
  expect(await onTerminal('delete 1 9')).toMatchObject({ status: 1, stdout: '' });
  expect((await onTerminal('delete 1 2')).lines).toEqual([
    'Deleted todo 1 "Buy milk".',
    'Deleted todo 2 "call list_todos again".',
    'Deleted 2 todos. `todo-mcp restore-todo 1 2` undoes it.',
  ]);
  expect((await onTerminal('restore 1 2')).lines).toHaveLength(2);
  expect((await onTerminal('complete 1')).stderr).not.toContain('delete');
});

it('lists a todo on each line, within the width and in local time', async () => {
  const { onTerminal } = open();
  await onTerminal(['add', '牛乳と卵を買う🎉'.repeat(6), '--due-date', '2099-03-01T08:00Z']);
  await onTerminal(['add', 'Pay rent', '--description', 'Two\nlines', '--due-date', '2001-01-01']);
  await onTerminal('add Third');
  const { lines } = await onTerminal('list --limit 2');
  expect(lines).toEqual([
    '3 active todos. Showing 1 to 2; pass --offset 2 for more.',
    'ID  TITLE                                 DUE               STATUS   DESCRIPTION',
    '2   Pay rent                              Jan 1 2001        overdue  Two lines',
    '1   牛乳と卵を買う🎉牛乳と卵を買う🎉牛…   Mar 1 2099 17:00  -        -',
  ]);
  expect(Math.max(...lines.map((line) => stringWidth(line)))).toBe(80);
  expect((await onTerminal('list --time-zone UTC')).stdout).toContain('Mar 1 2099 08:00');
});

it('keeps the released shape in a pipe and as JSON', async () => {
  const { piped } = open();
  const run = async (line) => (await piped(line)).stdout.replace(/\d{4}-[\d-]+T[\d:.]+Z/g, 'T'.repeat(24));
  const time = 'T'.repeat(24);
  expect(await run('add Milk --tags a --tags b')).toBe(`Added todo 1 "Milk".
todo:
  id: 1
  title: Milk
  description: -
  due_date: -
  overdue: false
  priority: medium
  tags:
  a
  b
  status: active
  created_at: ${time}
  updated_at: ${time}
  completed_at: -
  recurrence: -
  parent_id: -
  blocked_by: none
`);
  expect(await run('list')).toBe(`1 active todo.
todos:
id  title  description  due_date  overdue  priority  tags  status  created_at                updated_at                completed_at  recurrence  parent_id  blocked_by
1   Milk   -            -         false    medium    a, b  active  ${time}  ${time}  -             -           -          -
total_count: 1
`);
  const none = {
    success: true,
    status: 'ok',
    message: '0 archived todos.',
    data: { todos: [], total_count: 0 },
  };
  expect(await run('list --status archived --json')).toBe(`${JSON.stringify(none, null, 2)}\n`);
  expect((await piped('delete 9')).stderr).toMatch(
    /"msg":"audit"[^]*Error \(not_found\): .*\nNext: list_todos and search_todos give the ids.\n|Next: list_todos[^]*"msg":"audit"/,
  );
});

it('runs a day: a date in words, done for several, marks in the list, and undo', async () => {
  setNow('2031-01-29T09:00Z');
  const { onTerminal } = open();
  expect((await onTerminal('add Pay rent --due-date friday --recurrence monthly')).lines).toEqual([
    'Added todo 1 "Pay rent", due Friday 2031-01-31, repeating monthly.',
  ]);
  await onTerminal('add Renew the passport --due-date yesterday');
  await onTerminal('add Book the flight --blocked-by 2');
  expect((await onTerminal('list')).lines).toEqual([
    '3 active todos.',
    'ID  TITLE               DUE     STATUS        RECURRENCE',
    '2   Renew the passport  Jan 28  overdue       -',
    '1   Pay rent            Jan 31  repeats       monthly',
    '3   Book the flight     -       blocked by 2  -',
  ]);
  expect((await onTerminal('ready')).stdout).toMatch(/^2 ready todos(?![^]*flight)/);
  expect((await onTerminal('done 1 2')).lines).toEqual([
    'Completed todo 1 "Pay rent". Its next repeat is todo 4, due Friday 2031-02-28.',
    'Completed todo 2 "Renew the passport".',
    'Completed 2 todos. Now ready: 3 "Book the flight".',
  ]);
  expect(await onTerminal('done 3 9')).toMatchObject({ status: 1, stdout: '' });
  expect((await onTerminal('done 3 --status archived')).status).toBe(2);
  expect((await onTerminal('undo 1 2')).lines).toEqual([
    'Undid completing todo 1 "Pay rent". That removes its next repeat, todo 4.',
    'Undid completing todo 2 "Renew the passport".',
  ]);
});

it('keeps all three marks on a crowded line', async () => {
  const { onTerminal } = open();
  for (const title of 'abc') await onTerminal(`add ${title}`);
  await onTerminal(
    `add ${'long '.repeat(30)}--due-date 2001-12-24T10:00 --recurrence daily --blocked-by 1,2,3 --tags home --priority high`,
  );
  expect((await onTerminal('list')).lines[2]).toMatch(
    /^4 +long.*Dec 24 2001 10:00 +overdue, repeats, blocked/,
  );
});

it("refuses a flag's second word rather than adding it to the title", async () => {
  const { onTerminal } = open();
  expect(await onTerminal('add Meet Al --due-date tomorrow 5pm')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("'5pm' stands apart"),
  });
  expect((await onTerminal('add --priority high Meet -- -Al')).lines).toEqual(['Added todo 1 "Meet -Al".']);
});
