import { AppError } from '@quarterdeck/base';
import type { Temporal } from 'temporal-polyfill';
import { dateOf, type Direction, nearestDay } from './days.js';

/** Two dotted numbers are a date only at the start: after another word, 5.10 is a time. */
const NUMERIC_DATE =
  /(?<![\w:./-])(\d\d?)(?:[/-]|(?<=^\d+)\.|\.(?=\d+\.))(\d\d?)(?:[./-](\d\d|\d{4}))?(?![\w:/-]|\s*[ap]m)\.?/;

const ambiguous = (text: string, readings: string[], hint: string): AppError =>
  new AppError('invalid_input', `"${text}" could be ${readings.join(' or ')}.`, { hint });

/** Puts an ISO date in the place of one such as 13/04/2031, and refuses one that can be read in several ways. */
export function withNumbersRead(text: string, today: Temporal.PlainDate, direction: Direction): string {
  return text.replace(NUMERIC_DATE, (written, ...parts: (string | undefined)[]) => {
    const [a, b, c] = parts.slice(0, 3).map(Number) as [number, number, number];
    const read = (month: number, day: number): Temporal.PlainDate | undefined =>
      Number.isNaN(c)
        ? nearestDay(today, direction, (years) => dateOf(today.year + years, month, day))
        : dateOf(c < 100 ? 2000 + c : c, month, day);
    const yearFirst = c < 100 && parts[0]!.length === 2 ? dateOf(2000 + a, b, c) : undefined;
    const dates = [...new Set([read(b, a), read(a, b), yearFirst].flatMap((date) => date?.toString() ?? []))];
    if (dates.length < 2) return dates[0] ?? 'no such day';
    const inWords = (date: string): string =>
      `${new Date(date).toLocaleDateString('en-GB', { dateStyle: 'long', timeZone: 'UTC' })} (${date})`;
    throw ambiguous(written, dates.map(inWords), `Write ${dates.join(' or ')}, or name the month.`);
  });
}

/** Few mean five in the morning by "at 5", or five in the evening by "at 05:00". */
export function refuseAmbiguousHour(text: string, hour: number, minute: number): void {
  if (hour < 1 || hour > 7 || new RegExp(`morning|0${hour}[:.]`).test(text)) return;
  const minutes = String(minute).padStart(2, '0');
  throw ambiguous(
    text,
    [`at 0${hour}:${minutes}`, `at ${hour + 12}:${minutes}`],
    'Add am or pm, or write one of those times.',
  );
}

export function refuseAmbiguousPhrase(text: string): void {
  if (/^([1-9]|1\d|2[0-3])\.[0-5]\d$/.test(text))
    throw ambiguous(
      text,
      ['a time', 'a date'],
      'Write a time with a colon, and a date with the name of its month.',
    );
  if (/(?<!mid)night (at )?(12(?=.)|0?[1-5])([:.]\d\d)? ?(am)?$/.test(text))
    throw ambiguous(
      text,
      ['early on that day', 'early on the next'],
      'Name the day and the time, without "night".',
    );
  const amount = /(?:^|[ +])(\d+) ?m\b/.exec(text)?.[1];
  if (amount) throw ambiguous(text, [`${amount} minutes`, `${amount} months`], 'Write out the unit.');
}
