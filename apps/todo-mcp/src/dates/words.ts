import { AppError, clip } from '@quarterdeck/base';
import { casual, type ParsedResult } from 'chrono-node/en';
import { Temporal } from 'temporal-polyfill';
import { attempt, type Calendar, type Due } from './calendar.js';
import { namedDays } from './periods.js';

/** Whether "friday" or "6 May" is the coming one or the last one. Today counts for both. */
export type Direction = 'ahead' | 'back';

const MAX_LENGTH = 100;
const PARTS_OF_DAY: Record<string, number> = { morning: 9, afternoon: 15, evening: 19 };
const SHORT_FORMS: Record<string, string> = {
  tod: 'today',
  tom: 'tomorrow',
  eod: 'today',
  eow: 'end of this week',
  eom: 'end of this month',
  eoy: 'end of this year',
  'day after tomorrow': 'in 2 days',
};
const MONTH_NAME = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'long', timeZone: 'UTC' });

const dateOf = (year: number, month: number, day: number): Temporal.PlainDate | undefined =>
  attempt(() => Temporal.PlainDate.from({ year, month, day }, { overflow: 'reject' }));

/** The first day, from today on in that direction, that passes the test. */
function nearestDay(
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

function refuseAmbiguousDay(text: string, { today }: Calendar, direction: Direction): void {
  // After another word, 5.10 is a time.
  const [written, ...parts] =
    /(?<![\w:./-])(\d\d?)(?:[/-]|(?<=^\d+)\.|\.(?=\d+\.))(\d\d?)(?:[./-](\d\d|\d{4}))?(?![\w:/-]|\s*[ap]m)/.exec(
      text,
    ) ?? [];
  const [a = 0, b = 0, year] = parts.map((part) => (part === undefined ? undefined : Number(part)));
  const read = (month: number, day: number): Temporal.PlainDate | undefined =>
    year === undefined
      ? nearestDay(today, direction, (steps) => dateOf(today.year + steps, month, day))
      : dateOf(year < 100 ? 2000 + year : year, month, day);
  const readings = [read(b, a), read(a, b)].flatMap((date) => date ?? []);
  if (readings.length < 2 || a === b) return;
  const shown = readings.map(
    (date) => `${MONTH_NAME.format(Date.parse(date.toString()))} ${date.year} (${date.toString()})`,
  );
  throw new AppError('invalid_input', `"${written}" could be ${shown.join(' or ')}.`, {
    hint: `Write ${readings.join(' or ')}, or name the month.`,
  });
}

/** Puts dates in the place of the phrases that chrono does not know. */
function spelledOut(text: string, today: Temporal.PlainDate, direction: Direction): string {
  return text
    .replace(/^(?:(?:due|by|on|the) )+/, '')
    .replace(/^(?=\d+ ?(?:h|d|w|mo|y|min|(?:minute|hour|day|week|month|year)s?)(?:$| at ))/, 'in ')
    .replace(/^(next week) (?:on )?([a-z]{3,})/, '$2 $1')
    .replace(/^(?:tod|tom|eo[dwmy]|day after tomorrow)\b/, (word) => SHORT_FORMS[word]!)
    .replace(
      /^(?:end of (?:the )?(?:(last|this|next) )?|this )(week|month|year)\b/,
      (_, which = 'this', unit) => namedDays(`${which} ${unit}`, today)![1].toString(),
    )
    .replace(/^(\d\d?)(?:st|nd|rd|th)(?=$| at | \d)/, (phrase, day) => {
      const inMonth = (months: number): Temporal.PlainDate | undefined => {
        const { year, month } = today.add({ months });
        return dateOf(year, month, Number(day));
      };
      return nearestDay(today, direction, inMonth)?.toString() ?? phrase;
    });
}

/**
 * chrono counts in this machine's zone and ignores the user's. So it is only told the user's day, at noon,
 * and only its fields are used. A result counts if it explains the whole text.
 */
function parse(text: string, { year, month, day }: Temporal.PlainDate): ParsedResult | undefined {
  const [result] = casual.parse(text, new Date(year, month - 1, day, 12));
  return result?.text === text && !result.end ? result : undefined;
}

function dayNamed(
  result: ParsedResult,
  today: Temporal.PlainDate,
  direction: Direction,
): Temporal.PlainDate | undefined {
  const { start } = result;
  const [month, day] = [start.get('month')!, start.get('day')!];
  const guess = dateOf(start.get('year')!, month, day);
  if (result.tags().has('result/relativeDate')) {
    // A month from 31 January runs over into March.
    return start.isCertain('day') || day === today.day ? guess : guess?.subtract({ days: day });
  }
  if (start.isCertain('day')) {
    if (start.isCertain('year')) return guess;
    return nearestDay(today, direction, (years) => dateOf(today.year + years, month, day));
  }
  if (start.isCertain('month') || start.isCertain('year')) return undefined;
  if (!start.isCertain('weekday')) return today;
  if (/\b(next|last|past|week)\b/.test(result.text)) return guess;
  return nearestDay(today, direction, (days) =>
    [today.add({ days })].find((date) => date.dayOfWeek % 7 === start.get('weekday')),
  );
}

function timeNamed({ start, text }: ParsedResult): Temporal.PlainTimeLike | undefined {
  // Whoever must be done by Friday at midnight has all of Friday.
  if (text.includes('midnight')) return { hour: 23, minute: 59 };
  if (!start.isCertain('hour')) {
    const hour = PARTS_OF_DAY[/morning|afternoon|evening/.exec(text)?.[0] ?? ''];
    return hour === undefined ? undefined : { hour };
  }
  const [hour, minute] = [start.get('hour')!, start.get('minute')!];
  if (
    hour >= 1 &&
    hour <= 7 &&
    !start.isCertain('meridiem') &&
    !new RegExp(`morning|0${hour}[:.]`).test(text)
  ) {
    const minutes = String(minute).padStart(2, '0');
    throw new AppError(
      'invalid_input',
      `"${text}" could be at 0${hour}:${minutes} or at ${hour + 12}:${minutes}.`,
      {
        hint: 'Add am or pm, or write one of those times.',
      },
    );
  }
  return { hour, minute, second: start.get('second')! };
}

/** "In 2 hours" is time that passes, whatever the clocks do. It is measured on days on which none change. */
function elapsedMs(text: string): number | undefined {
  if (/mo|y(ea)?r/.test(text)) return undefined;
  const date = parse(text, new Temporal.PlainDate(2001, 1, 10))?.start.date();
  return date && date.getTime() - new Date(2001, 0, 10, 12).getTime();
}

function dueOf(result: ParsedResult, calendar: Calendar, direction: Direction): Due | undefined {
  const { start, text } = result;
  if (text === 'now' || result.tags().has('result/relativeDateAndTime')) {
    const ms = elapsedMs(text);
    return ms === undefined ? undefined : calendar.dueAt(calendar.now - (calendar.now % 1000) + ms);
  }
  const day = dayNamed(result, calendar.today, direction);
  if (!day) return undefined;
  const isDayNamed = start.isCertain('day') || result.tags().has('result/relativeDate');
  const weekday = start.isCertain('weekday') && start.get('weekday');
  if (start.isCertain('day') && weekday !== false && weekday !== day.dayOfWeek % 7) {
    throw new AppError(
      'invalid_input',
      `"${text}" names another weekday than ${calendar.describe(day.toString())}.`,
      {
        hint: 'Correct the weekday or the date.',
      },
    );
  }
  const time = timeNamed(result);
  if (!time) return isDayNamed || weekday !== false ? calendar.dueOn(day) : undefined;
  const on = (date: Temporal.PlainDate): Due => {
    const wallClock = date.toPlainDateTime(time);
    if (!start.isCertain('timezoneOffset')) return calendar.dueAt(wallClock);
    return calendar.dueAt(Date.parse(`${wallClock.toString()}Z`) - start.get('timezoneOffset')! * 60_000);
  };
  // A time that has passed today means tomorrow's, and with a bare weekday next week's.
  const due = on(day);
  const isPassed = direction === 'ahead' ? due.order < calendar.now : due.order > calendar.now;
  if (!isPassed || isDayNamed || /\b(this|next|last|past|week)\b/.test(text)) return due;
  return on(day.add({ days: (weekday === false ? 1 : 7) * (direction === 'ahead' ? 1 : -1) }));
}

/** Reads "tomorrow", "next friday 5pm", "in 3 days" or "6 May" on the user's calendar, or refuses it. */
export function dueInWords(given: string, calendar: Calendar, direction: Direction = 'ahead'): Due {
  const { today } = calendar;
  if (given.length <= MAX_LENGTH) {
    const words = given
      .toLowerCase()
      .replace(/\s+/g, ' ')
      .trim()
      .replace(/(?<!\d)\.$/, '');
    refuseAmbiguousDay(words, calendar, direction);
    const text = spelledOut(words, today, direction);
    // chrono looks for a 29 February only in the years around the one that it is given.
    const result =
      parse(text, today) ?? (text.includes('29') ? parse(text, today.with({ year: 2028 })) : undefined);
    const due = result && dueOf(result, calendar, direction);
    // Only a year of four digits can be stored.
    if (due && /^\d{4}-/.test(due.text)) return due;
  }
  throw new AppError('invalid_input', `"${clip(given, 60)}" is no date.`, {
    hint: `Write tomorrow, next friday 5pm, in 3 days, 6 May, or a date such as ${today.toString()}, which is today.`,
  });
}
