// Reads todo.txt. `+project` and `@context` become tags, and leave the title only where they end it. `due:` and
// `rec:` give the schedule, and `t:` goes into the description.
import type { Todo } from '../todo.js';
import { arrivalOf, type Entry, keepAsNote, newEntry, originsFor, splitTags } from './entry.js';
import { type Contents, type Reading, refuseTooMany } from './reading.js';

const UNITS: Record<string, string> = { d: 'day', w: 'week', m: 'month', y: 'year' };
/** Any other key stays in the title, and with it every address and time of day. */
const EXTENSION = /^(?:(due|rec|t):([^:].*)|(pri):([a-z]))$/i;

const priorityOf = (letter: string): Todo['priority'] =>
  letter === 'A' ? 'high' : letter === 'B' ? 'medium' : 'low';

/** With a plus, the period counts from the due date; without, from the completion. */
function wordsOfRec(rec: string): string | undefined {
  const [, plus, amount, unit = ''] = /^(\+?)(\d*)([dbwmy])$/.exec(rec.toLowerCase()) ?? [];
  const count = Number(amount || 1);
  const name = unit === 'b' && count === 1 ? 'weekday' : UNITS[unit];
  return name && `every ${count === 1 ? name : `${count} ${name}s`}${plus ? '' : ' after completion'}`;
}

/** Takes the x, the priority and the dates off the front of `words`. */
function takeHead(words: string[], entry: Entry, reading: Reading): string | undefined {
  const take = (pattern: RegExp): string | undefined =>
    pattern.test(words[0] ?? '') ? words.shift() : undefined;
  const takePriority = (): string | undefined => take(/^\([A-Z]\)$/)?.[1];
  const takeDate = (): string | undefined => {
    const date = take(/^\d{4}-\d\d-\d\d$/);
    const start = date && reading.dates.startOfDay(date);
    if (date && !start)
      reading.reject(entry.place, `"${date}" is no date. Write a day that exists, as YYYY-MM-DD.`);
    return start;
  };
  const isDone = take(/^x$/) !== undefined;
  let priority = takePriority();
  if (isDone) {
    entry.status = 'completed';
    entry.completed_at = takeDate();
    // Some programs put "x" and the date before the line as it was.
    priority ??= takePriority();
  }
  entry.created_at = takeDate();
  return priority;
}

function readSchedule(entry: Entry, values: Map<string, string>, reading: Reading): void {
  const [due, rec, threshold] = ['due', 'rec', 't'].map((key) => values.get(key));
  entry.due = (due && reading.dates.iso(due)) || null;
  if (due && !entry.due) {
    if (/^\d/.test(due))
      reading.reject(
        entry.place,
        `${reading.quote(`due:${due}`)} is no date. Write a day that exists, as YYYY-MM-DD.`,
      );
    // Nothing says on which day "tomorrow" was written.
    else keepAsNote(entry, 'Date not understood', `due:${due}`);
  }
  if (threshold) keepAsNote(entry, 'Threshold date', `t:${threshold}`);
  if (!rec) return;
  if (entry.status === 'completed') return keepAsNote(entry, 'Recurrence of a completed todo', `rec:${rec}`);
  const words = wordsOfRec(rec);
  const series = words && reading.dates.series(words, entry.due);
  if (series) Object.assign(entry, series);
  else keepAsNote(entry, 'Recurrence not understood', `rec:${rec}`);
}

/** `content` is what ticking a line off leaves as it is. */
function readLine(line: string, number: number, reading: Reading): { entry: Entry; content: string[] } {
  const entry = newEntry(number, `line ${number}`, '');
  const words = line.trim().split(/\s+/);
  const letter = takeHead(words, entry, reading);
  const values = new Map<string, string>();
  const text = words.filter((word) => {
    const [key, value = ''] = EXTENSION.exec(word)?.slice(1).filter(Boolean) ?? [];
    if (!key || values.has(key.toLowerCase())) return true;
    values.set(key.toLowerCase(), value);
    return false;
  });
  Object.assign(entry, splitTags(text, '+@'));
  const priority = letter ?? values.get('pri')?.toUpperCase();
  if (priority) entry.priority = priorityOf(priority);
  if (priority && priority > 'C') entry.losses.push('Priority below (C), made low');
  readSchedule(entry, values, reading);
  const created = entry.created_at ? reading.dates.dateOrTime(Date.parse(entry.created_at)).text : '';
  return { entry, content: [text.join(' '), values.get('due') ?? '', created] };
}

export function readTodoTxt(text: string, reading: Reading): Contents {
  const lines = text.split('\n');
  refuseTooMany(lines.filter((line) => line.trim()).length);
  const read = lines.flatMap((line, index) => (line.trim() ? readLine(line, index + 1, reading) : []));
  // Of lines that say the same, the finished and the older come first, so a new one gets the new number.
  const ageOf = ({ status, created_at }: Entry): number =>
    (status === 'completed' ? 0 : 1e15) + (created_at ? Date.parse(created_at) : 0);
  const originOf = originsFor('todotxt', reading);
  for (const { entry, content } of read.toSorted((a, b) => ageOf(a.entry) - ageOf(b.entry)))
    entry.origin = originOf(...content);
  return { todos: read.flatMap(({ entry }) => arrivalOf(entry, reading)), hasOwnIds: false };
}
