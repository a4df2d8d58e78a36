// Reads one project's CSV. Labels and the section become tags, `INDENT` makes sub-tasks, and `DEADLINE` is the due
// date if there is no `DATE`. Comments, durations, assignees and dates that cannot be read go into the
// description. Authors, comments on the project and descriptions of sections are dropped.
import { type Due, isDate } from '../dates/calendar.js';
import type { Todo } from '../todo.js';
import type { DateReader } from './date-reader.js';
import { arrivalOf, type Entry, keepAsNote, newEntry, originsFor, splitTags } from './entry.js';
import type { Contents, Reading } from './reading.js';
import { type TodoistRow, todoistRows } from './todoist-rows.js';

/** In the CSV 1 is the highest, as in the app. Only Todoist's API counts the other way. */
const PRIORITIES: Todo['priority'][] = ['high', 'medium', 'medium', 'low'];
const KNOWN = new Set(
  'TYPE CONTENT DESCRIPTION PRIORITY INDENT AUTHOR RESPONSIBLE DATE DATE_LANG TIMEZONE DURATION DURATION_UNIT DEADLINE DEADLINE_LANG IS_COLLAPSED'.split(
    ' ',
  ),
);

/** Words of another language are not tried as English, in which they may mean another day. */
const isEnglish = (text: string, language = 'en'): boolean => /^en/i.test(language) || !/\p{L}/u.test(text);

function dueOf(entry: Entry, text: string, language: string | undefined, dates: DateReader): Due | null {
  const due = isEnglish(text, language) ? dates.words(text) : dates.iso(text);
  if (due && !/\d{4}/.test(text)) entry.losses.push('Date without a full year, counted from today');
  return due ?? null;
}

function readSchedule(entry: Entry, { cells }: TodoistRow, reading: Reading): void {
  const [date, language, zone, deadline] = ['DATE', 'DATE_LANG', 'TIMEZONE', 'DEADLINE'].map((name) =>
    cells.get(name),
  );
  const inZone = zone ? reading.dates.inZone(zone) : reading.dates;
  const dates = inZone ?? reading.dates;
  if (date) {
    const series = isEnglish(date, language) ? dates.series(date, null) : undefined;
    Object.assign(entry, series ?? { due: dueOf(entry, date, language, dates) });
    if (series?.due && !/\d{4}/.test(date)) entry.losses.push('Recurrence without a start, begun from today');
    if (!series && !entry.due)
      keepAsNote(entry, 'Date or recurrence that is ambiguous or not understood', `Date: ${date}`);
    if (!inZone) keepAsNote(entry, 'Unknown time zone', `Time zone: ${zone}`);
  }
  if (!deadline) return;
  const due = date ? null : dueOf(entry, deadline, cells.get('DEADLINE_LANG'), dates);
  if (!due) return keepAsNote(entry, 'Deadline', `Deadline: ${deadline}`);
  entry.due = due;
  entry.losses.push('Deadline, made the due date');
}

/** A whole number from 1, which an empty cell stands for too. */
function numberIn({ cells, place }: TodoistRow, column: string, most: number, reading: Reading): number {
  const text = cells.get(column) ?? '1';
  const number = Number(text.replace(/^p|[.,]0+$/gi, ''));
  if (Number.isInteger(number) && number >= 1 && number <= most) return number;
  reading.reject(place, `${column} is ${reading.quote(text)}. Write a number from 1 to ${most}.`);
  return 1;
}

function entryOf(row: TodoistRow, id: number, reading: Reading): Entry {
  const { cells, place } = row;
  const entry = { ...newEntry(id, place, ''), ...splitTags(cells.get('CONTENT')?.split(/ +/) ?? [], '@') };
  if (cells.has('DESCRIPTION')) entry.notes.push(cells.get('DESCRIPTION')!);
  const priority = numberIn(row, 'PRIORITY', PRIORITIES.length, reading);
  entry.priority = PRIORITIES[priority - 1]!;
  if (!cells.has('PRIORITY')) entry.losses.push('No priority, made high as in Todoist');
  if (priority === 3) entry.losses.push('Priority 3, made medium like 2');
  readSchedule(entry, row, reading);
  if (cells.has('DURATION'))
    keepAsNote(
      entry,
      'Duration',
      `Duration: ${cells.get('DURATION')} ${cells.get('DURATION_UNIT') ?? ''}`.trim(),
    );
  if (cells.has('RESPONSIBLE')) keepAsNote(entry, 'Assignee', `Assigned to: ${cells.get('RESPONSIBLE')}`);
  if (cells.has('AUTHOR')) entry.losses.push('Author, dropped');
  for (const [name, cell] of cells)
    if (!KNOWN.has(name)) keepAsNote(entry, 'Unknown column', `${name}: ${cell}`);
  return entry;
}

/** A spreadsheet respells a full date, while any other text would read differently on another day. */
const stableDate = (text: string, { due, repeat }: Entry): string =>
  due && !repeat && isDate(due.text) && /\d{4}/.test(text) ? due.text : text;

export function readTodoist(text: string, reading: Reading): Contents {
  const originOf = originsFor('todoist', reading);
  const entries: Entry[] = [];
  const emptySections = new Map<string, string>();
  let section = '';
  /** The last task, after those that it is a sub-task of. */
  let path: { indent: number; entry: Entry }[] = [];
  for (const row of todoistRows(text, reading)) {
    const { cells, place } = row;
    const [type = '', content = '', description = '', date = ''] = [
      'TYPE',
      'CONTENT',
      'DESCRIPTION',
      'DATE',
    ].map((name) => cells.get(name));
    switch (type.toLowerCase()) {
      case 'task': {
        const entry = entryOf(row, entries.length + 1, reading);
        const indent = numberIn(row, 'INDENT', 100, reading);
        path = path.filter((above) => above.indent < indent);
        const parent = path.at(-1)?.entry;
        if (indent > 1 && !parent)
          entry.losses.push('Sub-task with no task above it, made a todo of its own');
        entry.parent_id = parent?.id ?? null;
        entry.origin = originOf(parent?.origin ?? section, content, description, stableDate(date, entry));
        emptySections.delete(section);
        if (section) entry.tags.push(section);
        path.push({ indent, entry });
        entries.push(entry);
        break;
      }
      case 'note': {
        const task = path.at(-1)?.entry;
        if (task) keepAsNote(task, 'Comment', content);
        else reading.lose('Comment on no task, left out', place, content);
        break;
      }
      case 'section':
        [section, path] = [content, []];
        if (section) emptySections.set(section, place);
        if (description) reading.lose('Description of a section, left out', place, description);
        break;
      case 'meta':
        // It holds only the settings of Todoist's view.
        break;
      case 'type':
        // Files that were joined repeat the header.
        [section, path] = ['', []];
        break;
      default:
        reading.reject(
          place,
          `TYPE is ${reading.quote(type)}. Write task, section or note, or remove the row.`,
        );
    }
  }
  for (const [name, place] of emptySections) reading.lose('Section with no task, left out', place, name);
  return { todos: entries.flatMap((entry) => arrivalOf(entry, reading)), hasOwnIds: false };
}
