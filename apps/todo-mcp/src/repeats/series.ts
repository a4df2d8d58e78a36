import { RRuleTemporal } from 'rrule-temporal';
import { Temporal } from 'temporal-polyfill';
import { attempt, Calendar, type Due, isDate } from '../dates/calendar.js';
import type { Repeat } from './repeat.js';
import { formatRule, noRecurrence, parseRule, patternOfRule, type Rule } from './rule.js';
import { patternOfWords } from './words.js';

/** A todo's place in its series. */
export interface Occurrence {
  repeat: Repeat;
  due: Due | null;
}

const DAY_PARTS = ['BYDAY', 'BYMONTHDAY', 'BYYEARDAY', 'BYWEEKNO', 'BYSETPOS'];

const hasTimes = (rule: Rule): boolean => rule.FREQ === 'HOURLY' || 'BYHOUR' in rule || 'BYMINUTE' in rule;

/** A due date as it stands on the calendar or the wall clock. */
const startOf = ({ text, order }: Due, calendar: Calendar): string =>
  isDate(text) ? text : calendar.local(order).toPlainDateTime().toString({ smallestUnit: 'second' });

/**
 * By RFC 5545 alone, monthly from the 31st would leave out the shorter months, and the library's SKIP ignores
 * BYMONTHDAY. So the rule gets each month's last day too, which counts where it stands in for a missing one.
 */
function withShortMonths(
  { RSCALE: _, SKIP, ...rule }: Rule,
  start: Temporal.PlainDateTime,
): { rule: Rule; counts: (day: Temporal.PlainDateTime) => boolean } {
  const isPlain =
    /MONTHLY|YEARLY/.test(rule.FREQ!) && SKIP !== 'OMIT' && !DAY_PARTS.some((part) => part in rule);
  const named = SKIP === 'BACKWARD' ? rule.BYMONTHDAY?.split(',').map(Number) : undefined;
  const days = isPlain ? [start.day] : (named ?? []);
  const latest = Math.max(...days);
  if (latest <= 28 || days.includes(-1)) return { rule, counts: () => true };
  const month: Rule = isPlain && rule.FREQ === 'YEARLY' ? { BYMONTH: String(start.month) } : {};
  return {
    rule: { ...month, ...rule, BYMONTHDAY: [...days, -1].join() },
    counts: ({ day }) => day <= latest,
  };
}

/**
 * The rule's first date or time later than `after`. The rule runs on wall-clock times, since in a zone
 * the library would leave out a day on which the clocks skip the todo's time.
 */
function firstAfter(given: Rule, start: string, after: number, calendar: Calendar): Due | undefined {
  const first = Temporal.PlainDateTime.from(start);
  const { rule, counts } = withShortMonths(given, first);
  const rruleString = `DTSTART:${first.toString().replace(/[-:]/g, '')}Z\nRRULE:${formatRule(rule)}`;
  // The library throws when it gives up on a rule that never matches.
  return attempt(() => {
    const series = new RRuleTemporal({ rruleString });
    // An hour early, as the wall clock may go back by that much.
    let wallClock = new Date(`${calendar.local(after).toPlainDateTime().subtract({ hours: 1 }).toString()}Z`);
    for (let next = series.next(wallClock); next && next.year <= 9999; next = series.next(wallClock)) {
      const time = Temporal.PlainDateTime.from(next.toPlainDateTime().toString());
      const begins = calendar.dueAt(time);
      if (counts(time) && begins.order > after)
        return isDate(start) && !hasTimes(rule) ? calendar.dueOn(time.toPlainDate()) : begins;
      wallClock = new Date(next.epochMilliseconds);
    }
    return undefined;
  });
}

const isBeyond = (due: Due, until: string | undefined, calendar: Calendar): boolean =>
  until !== undefined &&
  (isDate(until) || isDate(due.text)
    ? calendar.dayOf(due.text).toString() > calendar.dayOf(until).toString()
    : due.text > until);

/** The due date of a series' first todo: the one given, else the rule's first from now on. */
function firstDue(rule: Rule, due: Due | null, from: Due | undefined, calendar: Calendar): Due | undefined {
  if (due && !from && !(isDate(due.text) && hasTimes(rule))) return due;
  const start = from ?? due ?? calendar.dueOn(calendar.today);
  const begins = isDate(start.text) ? calendar.days(calendar.dayOf(start.text)).from : start.order;
  const after = (from ?? due) || !hasTimes(rule) ? begins - 1 : calendar.now;
  // "Every other monday" begins on the coming Monday.
  const first = firstAfter({ ...rule, INTERVAL: '1' }, startOf(start, calendar), after, calendar);
  return due && !from && first && calendar.dayOf(first.text).toString() !== due.text ? due : first;
}

/** Reads a recurrence in words or as an RRULE, for a todo with this due date. It may give the todo one. */
export function startSeries(given: string, due: Due | null, calendar: Calendar): Occurrence {
  const { text, rule, starting, until, count, afterCompletion } = given.includes('=')
    ? patternOfRule(given, calendar)
    : patternOfWords(given, calendar);
  // A day to start on keeps the todo's time of day.
  const time = starting && isDate(starting) && due && !hasTimes(rule) ? startOf(due, calendar).slice(10) : '';
  const first = firstDue(rule, due, starting ? calendar.parseIso(starting + time) : undefined, calendar);
  const start = first && startOf(first, calendar);
  if (!first || !start || !firstAfter(rule, start, first.order, calendar))
    throw noRecurrence(given, 'matches no date');
  if (isBeyond(first, until, calendar))
    throw noRecurrence(given, `ends before its first date, ${calendar.describe(first.text)}`);
  const repeat: Repeat = {
    text,
    rule: formatRule(rule),
    start,
    zone: calendar.zone,
    ...(until && { until }),
    ...(count && { left: count - 1 }),
    ...(afterCompletion && { after_completion: true }),
  };
  return { repeat, due: afterCompletion && !due && !starting && !hasTimes(rule) ? null : first };
}

/** The series' own calendar. A time keeps to the clocks for which it was set; a date is that of whoever looks. */
const calendarOf = (repeat: Repeat, rule: Rule, user: Calendar): Calendar =>
  isDate(repeat.start) && !hasTimes(rule) ? user : new Calendar(repeat.zone, user.now);

/**
 * The series after its todo was given another due date. It counts from the new date, unless its rule names
 * days or times and the new date is none of them. Then only this todo moves, and `start` keeps the date that it
 * stands for, so that this date does not come again.
 */
export function moveSeries({ repeat, due: from }: Occurrence, to: Due, user: Calendar): Repeat {
  const rule = parseRule(repeat.rule);
  const calendar = hasTimes(rule) ? calendarOf(repeat, rule, user) : user;
  const moved = { ...repeat, start: startOf(to, calendar), zone: calendar.zone };
  if (!('BYHOUR' in rule) && !DAY_PARTS.some((part) => part in rule)) return moved;

  const firstFrom = (due: Due): Due | undefined => firstDue(rule, null, due, calendar);
  if (firstFrom(to)?.text === to.text) return moved;
  const own = calendarOf(repeat, rule, user);
  const start = own.parseIso(repeat.start)!;
  const original = from && from.order > start.order && firstFrom(from)?.text === from.text ? from : start;
  const upcoming = firstFrom(to);
  const skipsOthers = upcoming && own.dayOf(upcoming.text).toString() < own.dayOf(original.text).toString();
  return skipsOthers ? moved : { ...repeat, start: startOf(original, own) };
}

/** What follows a todo that is completed now; undefined at the series' end. Dates that have passed are left out. */
export function nextInSeries({ repeat, due }: Occurrence, user: Calendar): Occurrence | undefined {
  const rule = parseRule(repeat.rule);
  const calendar = calendarOf(repeat, rule, user);
  const { now, today } = calendar;
  let { start, left = Infinity } = repeat;
  let after = Math.max(due ? calendar.parseIso(due.text)!.order : now, calendar.parseIso(start)!.order);
  if (repeat.after_completion) {
    const isHourly = rule.FREQ === 'HOURLY';
    start = isHourly ? startOf(calendar.dueAt(now), calendar) : today.toString() + start.slice(10);
    after = isHourly ? now : calendar.dueOn(today).order;
  } else if (left === Infinity) after = Math.max(after, now);

  // A counted series uses up the dates that it leaves out.
  for (; left > 0; left--) {
    const next = firstAfter(rule, start, after, calendar);
    if (!next || isBeyond(next, repeat.until, calendar)) return undefined;
    if (isDate(next.text) ? next.text > today.toString() : next.order > now)
      return { repeat: left === Infinity ? repeat : { ...repeat, left: left - 1 }, due: next };
    after = next.order;
  }
  return undefined;
}
