import { WEEKDAYS } from '../dates/calendar.js';
import { placeIn, weekdayOf } from '../dates/days.js';
import type { Rule } from './rule.js';

const ORDINALS = 'first second third fourth fifth'.split(' ');
const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);
/** Moves the 31st to the last day of a shorter month. */
const LAST_IF_SHORT = { RSCALE: 'GREGORIAN', SKIP: 'BACKWARD' };

/** @example codeOf(1) // "MO" */
export const codeOf = (weekday: number): string => WEEKDAYS[(weekday - 1) % 7]!.slice(0, 2).toUpperCase();

/** The BYDAY of "weekday", "mon wed fri" or "monday to thursday". */
function weekdayCodes(text: string): string | undefined {
  if (/^(week|work ?|working |business )days?$/.test(text)) return 'MO,TU,WE,TH,FR';
  if (/^weekends?$/.test(text)) return 'SA,SU';
  const [first, last] = (/^(\w+)(?: ?- ?| to | through )(\w+)$/.exec(text) ?? []).slice(1).map(weekdayOf);
  const days =
    first && last
      ? Array.from({ length: ((last - first + 7) % 7) + 1 }, (_, step) => first + step)
      : text.split(/[ /]/).map(weekdayOf);
  return days.every(Boolean) ? days.map(codeOf).join() : undefined;
}

/** 15 for "15th", 2 for "second", -1 for "last" and 0 for any other word. */
export function ordinalOf(word = ''): number {
  if (word === 'last') return -1;
  return ORDINALS.indexOf(word) + 1 || Number(/^(\d\d?)(st|nd|rd|th)$/.exec(word)?.[1] ?? 0);
}

const dayOfMonth = (word = ''): number => (/^\d\d?$/.test(word) ? Number(word) : ordinalOf(word));

/** The days that "monday and friday", "the 1st and 15th", "1st and 3rd friday" or "6 may" name. */
export function daysRule(text: string): Rule | undefined {
  const items = text.replace(/\bthe /g, '').split(/ ?, ?(?:and )?| and | & /);
  const codes = items.map(weekdayCodes);
  if (codes.every(Boolean)) return { FREQ: 'WEEKLY', BYDAY: codes.join() };
  const days = items.map((item) => ordinalOf(item.replace(/ day$/, '')) || dayOfMonth(item));
  if (days.every(Boolean))
    return { FREQ: 'MONTHLY', BYMONTHDAY: days.join(), ...(days.some((day) => day > 28) && LAST_IF_SHORT) };

  const [, first = '', second = ''] = /^(\S+) (?:of )?(.+)$/.exec(items.at(-1)!) ?? [];
  const places = [...items.slice(0, -1), first].map(ordinalOf);
  const weekdays = weekdayCodes(second);
  if (weekdays && places.every((place) => place && place <= 5))
    return { FREQ: 'MONTHLY', BYDAY: weekdays, BYSETPOS: places.join() };
  const [month, day] = dayOfMonth(first)
    ? [placeIn(MONTHS, second), dayOfMonth(first)]
    : [placeIn(MONTHS, first), dayOfMonth(second)];
  if (!month || !day || items.length > 1) return undefined;
  return {
    FREQ: 'YEARLY',
    BYMONTH: String(month),
    BYMONTHDAY: String(day),
    ...(month === 2 && day === 29 && LAST_IF_SHORT),
  };
}
