// Writes what `task import` reads, keeping the uuids that came from there. The description's lines become
// annotations, or again `wait`, `scheduled`, `start` and `until`. A parent depends on its sub-tasks, an archived
// todo is completed, and a recurrence that is no plain period becomes an annotation.
import { type Calendar, isDate } from '../dates/calendar.js';
import { identityOf, ownedIdentityOf } from '../store/import.js';
import { linksOf } from '../store/links.js';
import { repeatOf, tagsOf } from '../store/rows.js';
import type { TodoRow } from '../store/schema.js';
import { DateReader } from './date-reader.js';
import { ownersOf } from './owners.js';
import { PROJECT_PREFIX, uuidOf } from './taskwarrior-format.js';
import { recurOf } from './taskwarrior-recur.js';
import { jsonLines } from './write-json.js';

type Lose = (kind: string, row: TodoRow) => void;
type TaskJson = Record<string, unknown>;

/** `task import` 2.6 crashes on an earlier date. */
const isHeld = (time: string): boolean => time >= '1980-01-02';

const compact = (instant: string): string => instant.replace(/[-:]|\.\d+/g, '');

/** A date is its midnight, as `task add due:2031-02-07` stores it. */
const timeOf = (due: string, dates: DateReader): string =>
  compact(isDate(due) ? dates.startOfDay(due)! : due);

/** The attributes of a series that Taskwarrior can carry on. */
function seriesOf(row: TodoRow, dates: DateReader): TaskJson | undefined {
  const repeat = repeatOf(row);
  const { due_date, shelf, next_id } = row;
  if (!repeat || !due_date || !isHeld(due_date) || shelf !== 'active' || next_id !== null) return undefined;
  const recur = recurOf(repeat, dates.calendar.dayOf(due_date));
  // A time on the last day must still come before the end.
  const until =
    repeat.until && isDate(repeat.until) && !isDate(due_date)
      ? new Date(dates.iso(repeat.until)!.order).toISOString()
      : repeat.until;
  return recur === undefined
    ? undefined
    : { recur, until: until && isHeld(until) ? timeOf(until, dates) : undefined };
}

function labelsOf(row: TodoRow, lose: Lose): TaskJson {
  const all = tagsOf(row);
  const project = all.find((tag) => tag.startsWith(PROJECT_PREFIX) && tag !== PROJECT_PREFIX);
  const tags = all.filter((tag) => tag !== project);
  if (tags.some((tag) => /[\s,]/.test(tag))) lose('Space or comma in a tag, written as _', row);
  return {
    project: project?.slice(PROJECT_PREFIX.length),
    tags: tags.length > 0 ? tags.map((tag) => tag.replace(/[\s,]+/g, '_')) : undefined,
  };
}

function taskOf(row: TodoRow, isSeries: boolean, dates: DateReader, lose: Lose): TaskJson {
  const { title, shelf, due_date, completed_at } = row;
  const stamp = (time: string): string => {
    if (!isHeld(time)) lose('Time before 1980, written as the present', row);
    return compact(isHeld(time) ? time : new Date(dates.calendar.now).toISOString());
  };
  const entry = stamp(row.created_at);
  // A blank line stays inside its annotation, since an empty one is not allowed.
  const lines = row.description?.split(/(?<=\S)\n(?=\S)/) ?? [];
  const attributes: TaskJson = {};
  const notes = lines.filter((line) => {
    // An import keeps these dates as lines of the description.
    const [, name, date = ''] = (!isSeries && /^(wait|scheduled|start|until): (\S+)$/.exec(line)) || [];
    const time = name && !(name in attributes) && dates.iso(date)?.text;
    if (!time || !isHeld(time)) return true;
    attributes[name] = timeOf(time, dates);
    return false;
  });
  const annotate = (kind: string, note: string): void => {
    notes.push(note);
    lose(`${kind}, kept as an annotation`, row);
  };
  const repeat = repeatOf(row);
  if (repeat && !isSeries && shelf === 'active' && row.next_id === null)
    annotate('Recurrence', `Repeats ${repeat.text}`);
  if (due_date && !isHeld(due_date)) annotate('Due date before 1980', `Due ${due_date}`);
  if (/[\r\n]/.test(title)) lose('Line break in a title, written as a space', row);
  if (isSeries && /MONTHLY/.test(repeat!.rule) && Number(repeat!.start.slice(8, 10)) > 28)
    lose('Monthly after the 28th, which Taskwarrior moves to an earlier day', row);
  if (shelf === 'archived') lose('Archived, written as completed', row);
  if (shelf === 'completed' && !completed_at)
    lose('Unknown time of completion, written as the last change', row);
  if (row.parent_id !== null) lose('Sub-task, written as a task that its parent depends on', row);
  return {
    description: title.replace(/[\r\n]+/g, ' '),
    status: shelf === 'active' ? 'pending' : shelf === 'deleted' ? 'deleted' : 'completed',
    entry,
    modified: stamp(row.updated_at),
    end: shelf === 'active' ? undefined : stamp((shelf !== 'deleted' && completed_at) || row.updated_at),
    due: due_date && isHeld(due_date) ? timeOf(due_date, dates) : undefined,
    priority: row.priority[0]!.toUpperCase(),
    ...attributes,
    ...labelsOf(row, lose),
    annotations: notes.length > 0 ? notes.map((description) => ({ entry, description })) : undefined,
  };
}

export function* writeTaskwarrior(rows: TodoRow[], calendar: Calendar, lose: Lose): Generator<string> {
  const dates = new DateReader(calendar);
  if (ownersOf(rows).length > 1) for (const row of rows) lose('Owner, dropped', row);
  const seen = new Set<string>();
  const todos = rows.map((row) => {
    // Two owners may have imported the same task, and under one uuid the second would overwrite the first.
    const identity = identityOf(row);
    const uuid = uuidOf(seen.has(identity) ? `copy ${ownedIdentityOf(row)}` : identity);
    seen.add(identity);
    const series = seriesOf(row, dates);
    // A series is a template under the todo's uuid, and a first instance, which is what others wait for.
    return { row, uuid, series, taskUuid: series ? uuidOf(`${uuid} ${row.due_date}`) : uuid };
  });
  const byId = new Map(todos.map((todo) => [todo.row.id, { ...todo, awaited: new Set<string>() }]));
  for (const { waiter_id, awaited_id } of rows.flatMap(linksOf))
    byId.get(waiter_id)!.awaited.add(byId.get(awaited_id)!.taskUuid);

  const tasks = [...byId.values()].flatMap(({ row, uuid, series, taskUuid, awaited }): TaskJson[] => {
    const task = { ...taskOf(row, series !== undefined, dates, lose), ...series };
    const depends = awaited.size > 0 ? [...awaited] : undefined;
    if (!series) return [{ uuid, ...task, depends }];
    return [
      { uuid, ...task, status: 'recurring', mask: '-' },
      { uuid: taskUuid, ...task, depends, parent: uuid, imask: 0 },
    ];
  });
  yield* jsonLines(tasks);
  yield '\n';
}
