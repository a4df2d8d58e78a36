import { codeOf } from '../repeats/days.js';
import type { Repeat } from '../repeats/repeat.js';
import { parseRule } from '../repeats/rule.js';

/** Taskwarrior's names for a period, each with its length in one of our units. */
const PERIODS: [names: RegExp, length: number, unit: string][] = [
  [/^(s|secs?|seconds?)$/, 1 / 3600, 'hour'],
  [/^(mins?|minutes?)$/, 1 / 60, 'hour'],
  [/^(h|hrs?|hours?|hourly)$/, 1, 'hour'],
  [/^(d|days?|daily)$/, 1, 'day'],
  [/^(w|wks?|weeks?|weekly|sennight)$/, 1, 'week'],
  [/^(biweekly|fortnight)$/, 2, 'week'],
  [/^(m|mos?|mths?|mnths|months?|monthly)$/, 1, 'month'],
  [/^bimonthly$/, 2, 'month'],
  [/^(q|qr?trs?|quarters?|quarterly)$/, 3, 'month'],
  [/^semiannual$/, 6, 'month'],
  [/^(y|yrs?|years?|yearly|annual)$/, 1, 'year'],
  [/^(biannual|biyearly)$/, 2, 'year'],
];

/** @example wordsOfRecur('P2M') // "every 2 months" */
export function wordsOfRecur(recur: string): string | undefined {
  const text = recur
    .toLowerCase()
    .replace(/^pt(\d+)m$/, '$1min')
    .replace(/^pt?(?=\d)/, '');
  if (text === 'weekdays') return 'every weekday';
  const [, amount, name = ''] = /^(\d*) ?([a-z]+)$/.exec(text) ?? [];
  const [, length = 0, unit] = PERIODS.find(([names]) => names.test(name)) ?? [];
  const count = Number(amount || 1) * length;
  if (count < 1 || !Number.isInteger(count)) return undefined;
  return count === 1 ? `every ${unit}` : `every ${count} ${unit}s`;
}

/** In Taskwarrior "2months" is 60 days, while P2M follows the calendar. */
const RECURS: Record<string, (count: number) => string> = {
  HOURLY: (count) => `${count}h`,
  DAILY: (count) => (count === 1 ? 'daily' : `${count}d`),
  WEEKLY: (count) => (count === 1 ? 'weekly' : `${count}w`),
  MONTHLY: (count) => (count === 1 ? 'monthly' : count === 3 ? 'quarterly' : `P${count}M`),
  YEARLY: (count) => (count === 1 ? 'yearly' : `P${count}Y`),
};

/** Undefined unless the series is a plain period from its due date, which is all that Taskwarrior knows. */
export function recurOf(
  repeat: Repeat,
  dueDay: { day: number; month: number; dayOfWeek: number },
): string | undefined {
  if (repeat.after_completion || repeat.left !== undefined) return undefined;
  const { FREQ = '', INTERVAL = '1', ...parts } = parseRule(repeat.rule);
  const isWorkdays = /DAILY|WEEKLY/.test(FREQ) && INTERVAL === '1' && parts.BYDAY === 'MO,TU,WE,TH,FR';
  // A part may stay if the due date says the same.
  const isImplied = ([part, value]: [string, string]): boolean => {
    if (/^BY(HOUR|MINUTE|SECOND)$/.test(part)) return FREQ !== 'HOURLY' && !value.includes(',');
    if (part === 'BYDAY') return isWorkdays || (FREQ === 'WEEKLY' && value === codeOf(dueDay.dayOfWeek));
    if (part === 'BYMONTH') return FREQ === 'YEARLY' && Number(value) === dueDay.month;
    if (part === 'BYMONTHDAY')
      return (FREQ === 'MONTHLY' || 'BYMONTH' in parts) && Number(value) === dueDay.day;
    return part === 'WKST';
  };
  if (!Object.entries(parts).every(isImplied)) return undefined;
  return isWorkdays ? 'weekdays' : RECURS[FREQ]!(Number(INTERVAL));
}
