import { AppError } from '@quarterdeck/base';
import { ALL_TIME, Calendar, type Due, isDate, type Period } from './calendar.js';
import { type Direction, weekdayOf } from './days.js';
import { namedDays } from './periods.js';

/** A date in ISO 8601 or in words. The parser of words is loaded only for words. */
export async function readDue(text: string, calendar: Calendar, direction?: Direction): Promise<Due> {
  return calendar.parseIso(text) ?? (await import('./words.js')).dueInWords(text, calendar, direction);
}

/** One end of a period, and how a reply shows it. */
async function readEnd(
  text: string,
  end: 'first' | 'last',
  calendar: Calendar,
  direction: Direction,
): Promise<Period & { shown: string }> {
  const named = namedDays(text, calendar.today)?.[end === 'first' ? 0 : 1];
  const due = named ? calendar.dueOn(named) : await readDue(text, calendar, direction);
  return {
    ...calendar.days(calendar.dayOf(due.text)),
    ...(!isDate(due.text) && { from: due.order, until: due.order + 1 }),
    shown: calendar.describe(due.text),
  };
}

/** The period between two dates, both included. Either may be missing, or be a name such as "this week". */
export async function readPeriod(
  [from, to]: [string | undefined, string | undefined],
  calendar: Calendar,
  direction: Direction,
): Promise<(Period & { shown: string }) | undefined> {
  const first = from ? await readEnd(from, 'first', calendar, direction) : undefined;
  let last = to ? await readEnd(to, 'last', calendar, direction) : undefined;
  // From Monday to Friday ends on the Friday after that Monday.
  if (first && last && first.from >= last.until && weekdayOf(to!.toLowerCase()))
    last = await readEnd(to!, 'last', new Calendar(calendar.zone, first.from), 'ahead');
  if (!first && !last) return undefined;
  if (first && last && first.from >= last.until) {
    throw new AppError(
      'invalid_input',
      `The period ends on ${last.shown}, before it begins on ${first.shown}.`,
      {
        hint: 'Swap its ends, or write them as dates.',
      },
    );
  }
  const ends = [
    first && `${last ? 'from' : 'on or after'} ${first.shown}`,
    last && `${first ? 'to' : 'up to'} ${last.shown}`,
  ];
  return {
    firstDay: (first ?? ALL_TIME).firstDay,
    from: (first ?? ALL_TIME).from,
    lastDay: (last ?? ALL_TIME).lastDay,
    until: (last ?? ALL_TIME).until,
    shown: first && first.shown === last?.shown ? `on ${first.shown}` : ends.filter(Boolean).join(' '),
  };
}

/** A named period, or the whole day on which a date falls. */
export async function readDays(
  text: string,
  calendar: Calendar,
): Promise<(Period & { shown: string }) | undefined> {
  const day = namedDays(text, calendar.today)
    ? text
    : calendar.dayOf((await readDue(text, calendar)).text).toString();
  return readPeriod([day, day], calendar, 'ahead');
}
