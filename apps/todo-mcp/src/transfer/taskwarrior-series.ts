import { isDate } from '../dates/calendar.js';
import { nextInSeries } from '../repeats/series.js';
import { type Entry, keepAsNote } from './entry.js';
import type { Reading } from './reading.js';
import { ORIGIN_PREFIX, type Task } from './taskwarrior-format.js';
import { wordsOfRecur } from './taskwarrior-recur.js';

export interface ReadTask {
  task: Task;
  entry: Entry;
}

interface Series {
  /** Missing from an export that was filtered. */
  template?: ReadTask;
  instances: ReadTask[];
}

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

const isOpen = ({ status }: Task): boolean => status !== 'completed' && status !== 'deleted';

function seriesByUuid(tasks: ReadTask[]): Map<string, Series> {
  const all = new Map<string, Series>();
  for (const read of tasks.filter(({ task }) => task.recur)) {
    const { parent } = read.task;
    const origin = parent ? ORIGIN_PREFIX + parent : read.entry.origin;
    const series = all.get(origin) ?? { instances: [] };
    all.set(origin, series);
    if (parent) series.instances.push(read);
    else series.template = read;
  }
  for (const { instances } of all.values()) instances.sort((a, b) => (a.task.due ?? 0) - (b.task.due ?? 0));
  return all;
}

/** Gives the todo its repeat. False if the series has no date left. */
function makeRepeat({ task, entry }: ReadTask, series: Series, { dates }: Reading): boolean {
  const { recur = '', until, mask } = series.template?.task ?? task;
  const words = wordsOfRecur(recur);
  const isTemplate = entry === series.template?.entry;
  const due = (isTemplate && series.instances.at(-1)?.entry.due) || entry.due;
  const first = words === undefined ? undefined : dates.series(words, due);
  if (!first) {
    keepAsNote(entry, 'Recurrence not understood', `recur: ${recur}`);
    if (until !== undefined) entry.notes.push(`until: ${dates.dateOrTime(until).text}`);
    return true;
  }
  // One instance may have been put off. A month's day is not taken from the template, as Taskwarrior lets it drift.
  const anchor = /day|week/.test(words!) ? series.template?.entry.due : undefined;
  const repeat = {
    ...(anchor && due && anchor.order < due.order ? dates.series(words!, anchor)! : first).repeat,
  };
  if (/^\d+ ?(mo|q|y)/i.test(recur))
    entry.losses.push('Period of 30, 91 or 365 days, made to follow the calendar');
  if (until !== undefined) {
    repeat.until = due && !isDate(due.text) ? new Date(until).toISOString() : dates.dateOrTime(until).text;
    repeat.text += ` until ${dates.calendar.dayOf(repeat.until).toString()}`;
  }
  // A template stands for the series only when every instance so far is finished.
  const isDone = isTemplate && (series.instances.length > 0 || /^[+X]+$/.test(mask ?? ''));
  const occurrence = isDone ? nextInSeries({ repeat, due }, dates.calendar) : { ...first, repeat };
  Object.assign(entry, occurrence);
  return occurrence !== undefined;
}

/** Taskwarrior adds days as seconds, so after a change of the clocks an instance is an hour off. */
function mendClockChanges({ template, instances }: Series, { dates }: Reading): void {
  const due = template?.entry.due;
  if (!due || wordsOfRecur(template.task.recur!)?.includes('hour')) return;
  const timeOfDay = (ms: number): string => dates.calendar.local(ms).toPlainTime().toString();
  for (const {
    task: { due: ms },
    entry,
  } of instances) {
    if (ms === undefined) continue;
    if (isDate(due.text)) entry.due = dates.dateOrTime(ms, HOUR);
    else if ((ms - due.order) % DAY === 0)
      entry.due = dates.calendar.dueAt(
        [ms - HOUR, ms + HOUR].find((near) => timeOfDay(near) === timeOfDay(due.order)) ?? ms,
      );
  }
}

/** Keeps what was written on the tasks that `entry` stands for. */
function absorb(entry: Entry, others: ReadTask[]): void {
  const notes = new Set(entry.notes);
  const said = others.flatMap(({ task }) =>
    [task, ...task.annotations].map(({ description }) => description),
  );
  for (const text of new Set(said)) if (text !== entry.title && !notes.has(text)) entry.notes.push(text);
  entry.tags = [...new Set([entry, ...others.map((other) => other.entry)].flatMap(({ tags }) => tags))];
}

/**
 * Makes one repeating todo of a template and its pending instances, due when the first of those is.
 * Finished instances stay as plain todos. It gives the id that now stands for each task that is left out.
 */
export function joinSeries(tasks: ReadTask[], reading: Reading): Map<number, number | undefined> {
  const replaced = new Map<number, number | undefined>();
  for (const [origin, series] of seriesByUuid(tasks)) {
    const { template, instances } = series;
    mendClockChanges(series, reading);
    const [first = template, ...later] = instances.filter(({ task }) => isOpen(task));
    const isRunning = first && (!template || isOpen(template.task)) && makeRepeat(first, series, reading);
    if (isRunning) {
      const others = template && template !== first ? [template, ...later] : later;
      absorb(first.entry, others);
      for (const { entry } of others) replaced.set(entry.id, first.entry.id);
      // Under the template's uuid, a later import knows the series whichever instance is pending by then.
      first.entry.origin = origin;
      if (later.length > 0)
        first.entry.losses.push(
          'Several pending instances, joined in one repeating todo with the attributes of the first',
        );
    } else if (template && (instances.length > 0 || isOpen(template.task))) {
      replaced.set(template.entry.id, undefined);
      // An earlier import may have brought this instance as the series.
      if (first) first.entry.alias = origin;
      reading.lose(
        'Template of a series that has ended, left out',
        template.entry.place,
        template.entry.title,
      );
    }
  }
  return replaced;
}
