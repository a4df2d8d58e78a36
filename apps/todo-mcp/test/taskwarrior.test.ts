import { execFileSync } from 'node:child_process';
import { withControlsVisible } from '@quarterdeck/base';
import { temporaryFolder } from '@quarterdeck/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readTaskwarrior } from '../src/transfer/read-taskwarrior.js';
import { recurOf, wordsOfRecur } from '../src/transfer/taskwarrior-recur.js';
import { openList, setNow } from './open-list.js';
import {
  exportedTodos,
  exportText,
  fileWith,
  fillList,
  importText,
  newReading,
  refusalOf,
  runPiped,
} from './transfer.js';

/** The real Taskwarrior, with no tasks yet. */
function openTaskwarrior() {
  const env = {
    PATH: process.env.PATH,
    HOME: temporaryFolder(),
    TZ: 'Europe/Berlin',
    TASKDATA: temporaryFolder(),
    TASKRC: fileWith('confirmation=off\nverbose=nothing\nhooks=off\nuda.hours.type=numeric\n'),
  };
  const task = (...args) => execFileSync('task', args, { env, encoding: 'utf8', stdio: 'pipe' });
  const tasks = () => {
    // A report makes the instances that are due.
    task('all');
    return JSON.parse(withControlsVisible(task('export')));
  };
  return { task, tasks };
}

const uuid = (number) => `${String(number).padStart(8, '0')}-0000-4000-8000-000000000000`;
const taskOf = (number, more) => ({
  uuid: uuid(number),
  description: `t${number}`,
  status: 'pending',
  entry: '20300101T100000Z',
  ...more,
});

test('tasks go from the real Taskwarrior to us and back', async () => {
  const [first, second, list] = [openTaskwarrior(), openTaskwarrior(), await openList('SQLite')];
  first.task(
    'add',
    'Grüße "so" a/b 🎉',
    'due:2037-03-01',
    'priority:H',
    'project:home.hall',
    '+paint',
    '+diy',
  );
  first.task(
    'add',
    'Blocked',
    'due:2037-07-01T09:30',
    'priority:L',
    'depends:1',
    'wait:2037-06-01',
    'scheduled:2037-06-02T08:00',
  );
  first.task('add', 'Done', 'priority:M');
  first.task('add', 'Gone', 'priority:M');
  first.task('add', 'Rent', 'due:2037-01-15', 'recur:monthly', 'until:2037-12-31', 'priority:M');
  for (const note of ['One', 'Two']) first.task('1', 'annotate', note);
  first.task('3', 'done');
  first.task('description:Gone', 'delete');
  const before = first.tasks();
  expect(await importText(list, first.task('export'))).toContain('Imported 5 todos');
  expect(await list.titles({ ready: false })).toEqual(['Blocked']);

  const { stdout, stderr } = await runPiped(list, ['export', '--format', 'taskwarrior']);
  expect(stderr).toMatch(/^Import this into an empty Taskwarrior.*\n$/);
  second.task('import', fileWith(stdout));
  const FIELDS = [
    'description',
    'status',
    'due',
    'priority',
    'project',
    'tags',
    'depends',
    'recur',
    'until',
    'wait',
    'scheduled',
    'parent',
  ];
  const essentials = (tasks) =>
    tasks
      .map((task) => ({
        ...Object.fromEntries(FIELDS.map((name) => [name, task[name]])),
        ...(!task.parent && { uuid: task.uuid }),
        ...(!task.recur && { entry: task.entry }),
        ...(task.status === 'completed' && { end: task.end }),
        notes: task.annotations?.map(({ description }) => description),
      }))
      .sort((a, b) => (a.description + a.status).localeCompare(b.description + b.status));
  expect(essentials(second.tasks())).toEqual(essentials(before));
  expect(await importText(list, second.task('export'))).toContain('Imported 0 todos');
});

test("the real Taskwarrior's backlog of a series becomes one todo, once", async () => {
  const [{ task, tasks }, list] = [openTaskwarrior(), await openList('SQLite')];
  task('add', 'Bins', 'due:today-400d', 'recur:4w');
  task('add', 'Later', 'wait:2037-01-01', 'hours:3');
  const instances = tasks().filter(({ parent }) => parent);
  task(instances[3].uuid, 'annotate', 'Glass too');
  expect(await importText(list, task('export'))).toContain('joined in one repeating todo');
  expect((await list.call('list_todos')).data.todos).toMatchObject([
    { title: 'Bins', recurrence: 'every 4 weeks', description: 'Glass too', overdue: true },
    { title: 'Later', description: 'wait: 2037-01-01\nhours: 3' },
  ]);
  task(instances[0].uuid, 'done');
  await importText(list, task('rc.json.array=off', 'export'));
  expect([await list.titles(), await list.titles({ status: 'completed' })]).toEqual([
    ['Bins', 'Later'],
    ['Bins'],
  ]);
});

test('the real Taskwarrior takes any list of ours, and what it cannot hold is told', async () => {
  const [{ task, tasks }, list] = [openTaskwarrior(), await openList('SQLite')];
  await fillList(list);
  await list.add('Old', { due_date: '1970-01-01' });
  await list.add('Water', { recurrence: 'every 3 days after completion' });
  const { stdout, stderr } = await runPiped(list, ['export', '--format', 'taskwarrior']);
  for (const kind of ['Sub-task', 'Archived', 'in a tag', 'Recurrence', 'before 1980'])
    expect(stderr).toContain(kind);
  task('import', fileWith(stdout));
  const named = (title) => tasks().find(({ description }) => description === title);
  expect(tasks()).toHaveLength(10);
  expect(named('Move')).toMatchObject({ depends: [named('Pack').uuid], tags: ['big_job', 'home'] });
  expect(named('Water').annotations).toMatchObject([
    { description: 'Repeats every 3 days after completion' },
  ]);
  expect(await exportText(list, '--format', 'taskwarrior')).toBe(stdout);
  expect(await importText(list, task('export'))).toContain('Imported 0 todos');
});

test('reads old exports, and a dependency on a task of an earlier import', async () => {
  const list = await openList('SQLite');
  await importText(list, JSON.stringify(taskOf(1, { status: 'completed' }), null, 2));
  const lines = [
    taskOf(2, { status: 'waiting', depends: [1, 3, 9].map(uuid).join() }),
    taskOf(3, { priority: 'X', due: '' }),
  ];
  expect(await importText(list, lines.map((line) => JSON.stringify(line)).join(',\n'))).toContain(
    'not in the file, dropped (1): line 1 "t2"',
  );
  expect(await exportedTodos(list)).toMatchObject([
    { status: 'completed', completed_at: null },
    { status: 'active', blocked_by: [1, 3] },
    { description: 'priority: X' },
  ]);
  expect(await refusalOf(list, JSON.stringify([taskOf(4), taskOf(5, { due: '03/04/2031' })]))).toContain(
    'Task 2: due is "03/04/2031": must be a time such as',
  );
});

const template = (more) =>
  taskOf(1, { status: 'recurring', recur: 'weekly', due: '20310323T230000Z', ...more });
const instance = (number, due, status = 'pending') =>
  taskOf(number, { description: 't1', parent: uuid(1), recur: 'weekly', due, status });
const [FIRST, SECOND] = ['20310323T230000Z', '20310330T230000Z'];

test.each([
  ['a template alone', [template()], [['2031-03-24', 'every week']]],
  ['instances alone', [instance(3, SECOND), instance(2, FIRST)], [['2031-03-24', 'every week']]],
  ['a midnight that the clocks moved', [template(), instance(3, SECOND)], [['2031-03-31', 'every week']]],
  [
    'only finished instances',
    [template(), instance(2, FIRST, 'completed')],
    [
      ['2031-03-31', 'every week'],
      ['2031-03-24', null],
    ],
  ],
  [
    'an end that is reached',
    [template({ until: FIRST }), instance(2, FIRST, 'completed')],
    [['2031-03-24', null]],
  ],
  ['a deleted template', [template({ status: 'deleted' }), instance(2, FIRST)], [['2031-03-24', null]]],
  ['a period that is too short', [template({ recur: '5min' }), instance(2, FIRST)], [['2031-03-24', null]]],
])('a series with %s', async (_, tasks, expected) => {
  const list = await openList('SQLite');
  setNow('2031-03-01T12:00Z');
  await importText(list, JSON.stringify(tasks));
  expect((await exportedTodos(list)).map(({ due_date, recurrence }) => [due_date, recurrence])).toEqual(
    expected,
  );
});

test.each([
  ['was put off', FIRST, '20310327T230000Z', '2031-03-31'],
  ['the clocks moved', '20311020T070000Z', '20311027T070000Z', '2031-11-03T08:00:00.000Z'],
])('an instance that %s does not move its series', async (_, first, due, next) => {
  const list = await openList('SQLite');
  setNow('2031-03-01T12:00Z');
  await importText(list, JSON.stringify([template({ due: first }), instance(2, due)]));
  expect((await list.call('update_todo', { id: 1, status: 'completed' })).data.next.due_date).toBe(next);
});

test('a series that has been deleted since is not imported again as its last instance', async () => {
  const list = await openList('SQLite');
  await importText(list, JSON.stringify([template(), instance(2, FIRST)]));
  expect(
    await importText(list, JSON.stringify([template({ status: 'deleted' }), instance(2, FIRST)])),
  ).toContain('Imported 0 todos');
});

test.each([
  ['weekdays', 'every weekday'],
  ['2w', 'every 2 weeks'],
  ['P1M', 'every month'],
  ['PT120M', 'every 2 hours'],
  ['quarterly', 'every 3 months'],
  ['biannual', 'every 2 years'],
  ['0d', undefined],
])('recur:%s is %s', (recur, words) => expect(wordsOfRecur(recur)).toBe(words));

test('a period comes back as it went out, and a rule with several days does not go out', () => {
  const { dates } = newReading();
  const recurFor = (words) =>
    recurOf(dates.series(words, dates.iso('2031-03-24')).repeat, dates.calendar.dayOf('2031-03-24'));
  fc.assert(
    fc.property(
      fc.integer({ min: 2, max: 30 }),
      fc.constantFrom('hours', 'days', 'weeks', 'months', 'years'),
      (count, unit) => {
        expect(wordsOfRecur(recurFor(`every ${count} ${unit}`))).toBe(`every ${count} ${unit}`);
      },
    ),
    { seed: 1, numRuns: 30 },
  );
  expect(['every monday', 'every friday', 'every mon, fri'].map(recurFor)).toEqual([
    'weekly',
    undefined,
    undefined,
  ]);
});

test('any value of an attribute is read or rejected, never a crash', () => {
  const name = fc.constantFrom(
    'description',
    'due',
    'recur',
    'depends',
    'tags',
    'annotations',
    'until',
    'own',
  );
  fc.assert(
    fc.property(name, fc.jsonValue({ maxDepth: 2 }), (attribute, value) => {
      const reading = newReading();
      const { todos } = readTaskwarrior(JSON.stringify([template({ [attribute]: value })]), reading, false);
      if (todos.length === 0) expect(() => reading.refuseIfBroken()).toThrow('Task 1: ');
      else expect(todos[0].row.origin).toBe(`taskwarrior:${uuid(1)}`);
    }),
    { seed: 1, numRuns: 200 },
  );
});
