import { Calendar, type Due, isDate } from '../dates/calendar.js';
import { DAY_PARTS, firstAfter, firstDue, hasTimes, isBeyond, startOf } from './occurrences.js';
import type { Repeat } from './repeat.js';
import { formatRule, noRecurrence, parseRule, type Pattern, patternOfRule, type Rule } from './rule.js';
import { patternOfWords } from './words.js';

/** A todo's place in its series. */
export interface Occurrence {
  repeat: Repeat;
  due: Due | null;
}

const UNITS: Record<string, string> = {
  HOURLY: 'hours',
  DAILY: 'days',
  WEEKLY: 'weeks',
  MONTHLY: 'months',
  YEARLY: 'years',
};

const patternOf = (given: string, calendar: Calendar): Pattern =>
  given.includes('=') ? patternOfRule(given, calendar) : patternOfWords(given, calendar);

function seriesOf(pattern: Pattern, due: Due | null, calendar: Calendar): Occurrence {
  const { text, rule, starting, until, count, afterCompletion } = pattern;
  // A day to start on keeps the todo's time of day.
  const time = starting && isDate(starting) && due && !hasTimes(rule) ? startOf(due, calendar).slice(10) : '';
  const first = firstDue(rule, due, starting ? calendar.parseIso(starting + time) : undefined, calendar);
  const start = first && startOf(first, calendar);
  if (!first || !start || !firstAfter(rule, start, first.order, calendar))
    throw noRecurrence(text, 'matches no date');
  if (isBeyond(first, until, calendar))
    throw noRecurrence(text, `ends before its first date, ${calendar.describe(first.text)}`);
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

/** Reads a recurrence in words or as an RRULE, for a todo with this due date. It may give the todo one. */
export const startSeries = (given: string, due: Due | null, calendar: Calendar): Occurrence =>
  seriesOf(patternOf(given, calendar), due, calendar);

/** A running series under another recurrence. What the edit left as it was does not begin anew. */
export function changeSeries({ repeat, due }: Occurrence, given: string, calendar: Calendar): Occurrence {
  const pattern = patternOf(given, calendar);
  const starting = pattern.starting && !repeat.text.includes(pattern.starting) ? pattern.starting : undefined;
  const day = due && 'BYHOUR' in pattern.rule && calendar.dueOn(calendar.dayOf(due.text));
  const retimed = day ? firstDue(pattern.rule, day, undefined, calendar) : undefined;
  const changed = seriesOf(
    { ...pattern, starting },
    retimed && !isDate(retimed.text) ? retimed : due,
    calendar,
  );
  const hasSameCount = new RegExp(`\\b${pattern.count} times|COUNT=${pattern.count}\\b`, 'i').test(
    repeat.text,
  );
  // The old start may hold the 31st.
  const isReworded = changed.repeat.rule === repeat.rule && changed.due?.text === due?.text;
  const kept = {
    ...(hasSameCount && { left: repeat.left }),
    ...(isReworded && { start: repeat.start, zone: repeat.zone }),
  };
  return { ...changed, repeat: { ...changed.repeat, ...kept } };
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
  // A date more than one period earlier corrects the series.
  const periodLater = own.local(to.order).add({ [UNITS[rule.FREQ!]!]: Number(rule.INTERVAL ?? 1) });
  return periodLater.epochMilliseconds < original.order
    ? moved
    : { ...repeat, start: startOf(original, own) };
}

/** What follows a todo that is completed now; undefined at the series' end. Dates that have passed are left out. */
export function nextInSeries({ repeat, due }: Occurrence, user: Calendar): Occurrence | undefined {
  const rule = parseRule(repeat.rule);
  const calendar = calendarOf(repeat, rule, user);
  const { now, today } = calendar;
  let { start, left = Infinity } = repeat;
  let after = Math.max(due ? calendar.parseIso(due.text)!.order : now, calendar.parseIso(start)!.order);
  // A todo that was moved to an earlier hour is still that day's.
  if (due && /^\d+$/.test(rule.BYHOUR ?? ''))
    after = Math.max(after, calendar.dueOn(calendar.dayOf(due.text)).order);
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
