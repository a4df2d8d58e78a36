import { attempt } from '@quarterdeck/base';
import { Temporal } from 'temporal-polyfill';
import { WEEKDAYS } from './calendar.js';

/** Whether "friday" or "6 May" is the coming one or the last one. Today counts for both. */
export type Direction = 'ahead' | 'back';

/** Undefined for a day that does not exist. */
export const dateOf = (year: number, month: number, day: number): Temporal.PlainDate | undefined =>
  attempt(() => Temporal.PlainDate.from({ year, month, day }, { overflow: 'reject' }));

/** The place, from 1, of the name that begins with this word of at least three letters; else 0. */
export const placeIn = (names: string[], word = ''): number =>
  word.length < 3 ? 0 : names.findIndex((name) => name.startsWith(word)) + 1;

/** 1 for "mon" or "mondays", up to 7 for Sunday; 0 for any other word. */
export const weekdayOf = (word: string): number => placeIn(WEEKDAYS, word.replace(/s$/, ''));

/** Of the days that `dayAfter` gives for 0, 1, 2… steps in that direction, the first that is not behind today. */
export function nearestDay(
  today: Temporal.PlainDate,
  direction: Direction,
  dayAfter: (steps: number) => Temporal.PlainDate | undefined,
): Temporal.PlainDate | undefined {
  const sign = direction === 'ahead' ? 1 : -1;
  // Eight steps reach every weekday, and the next 29 February.
  for (let steps = 0; steps <= 8; steps++) {
    const day = dayAfter(steps * sign);
    if (day && Temporal.PlainDate.compare(day, today) * sign >= 0) return day;
  }
  return undefined;
}
