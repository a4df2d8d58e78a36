import { attempt } from '@quarterdeck/base';
import { RRuleTemporal } from 'rrule-temporal';
import { Temporal } from 'temporal-polyfill';
import { type Calendar, type Due, isDate } from '../dates/calendar.js';
import { formatRule, type Rule } from './rule.js';

export const DAY_PARTS = ['BYDAY', 'BYMONTHDAY', 'BYYEARDAY', 'BYWEEKNO', 'BYSETPOS'];

export const hasTimes = (rule: Rule): boolean =>
  rule.FREQ === 'HOURLY' || 'BYHOUR' in rule || 'BYMINUTE' in rule;

/** A due date as it stands on the calendar or the wall clock. */
export const startOf = ({ text, order }: Due, calendar: Calendar): string =>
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
export function firstAfter(given: Rule, start: string, after: number, calendar: Calendar): Due | undefined {
  const first = Temporal.PlainDateTime.from(start);
  const { rule, counts } = withShortMonths(given, first);
  const rruleString = `DTSTART:${first.toString().replace(/[-:]/g, '')}Z\nRRULE:${formatRule(rule)}`;
  // The library throws when it gives up on a rule that never matches.
  return attempt(() => {
    const series = new RRuleTemporal({ rruleString });
    // An hour early, as the wall clock may go back by that much.
    let wallClock = new Date(`${calendar.local(after).toPlainDateTime().subtract({ hours: 1 }).toString()}Z`);
    // The last day of 9999 may be in a year of five digits in UTC, which cannot be stored.
    for (let next = series.next(wallClock); next && next.year < 9999; next = series.next(wallClock)) {
      const time = Temporal.PlainDateTime.from(next.toPlainDateTime().toString());
      const begins = calendar.dueAt(time);
      if (counts(time) && begins.order > after)
        return isDate(start) && !hasTimes(rule) ? calendar.dueOn(time.toPlainDate()) : begins;
      wallClock = new Date(next.epochMilliseconds);
    }
    return undefined;
  });
}

export const isBeyond = (due: Due, until: string | undefined, calendar: Calendar): boolean =>
  until !== undefined &&
  (isDate(until) || isDate(due.text)
    ? calendar.dayOf(due.text).toString() > calendar.dayOf(until).toString()
    : due.text > until);

/** The due date of a series' first todo: the one given, else the rule's first from now on. */
export function firstDue(
  rule: Rule,
  due: Due | null,
  from: Due | undefined,
  calendar: Calendar,
): Due | undefined {
  if (due && !from && !(isDate(due.text) && hasTimes(rule))) return due;
  const start = from ?? due ?? calendar.dueOn(calendar.today);
  const begins = isDate(start.text) ? calendar.days(calendar.dayOf(start.text)).from : start.order;
  const after = (from ?? due) || !hasTimes(rule) ? begins - 1 : calendar.now;
  // "Every other monday" begins on the coming Monday.
  const first = firstAfter({ ...rule, INTERVAL: '1' }, startOf(start, calendar), after, calendar);
  return due && !from && first && calendar.dayOf(first.text).toString() !== due.text ? due : first;
}
