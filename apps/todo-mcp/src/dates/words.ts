import { AppError, clip } from '@quarterdeck/base';
import { casual, type ParsedResult } from 'chrono-node/en';
import { Temporal } from 'temporal-polyfill';
import { refuseAmbiguousHour, refuseAmbiguousPhrase, withNumbersRead } from './ambiguity.js';
import { Calendar, type Due, isDate, withSeparators } from './calendar.js';
import { dateOf, type Direction, nearestDay } from './days.js';
import { spelledOut } from './phrases.js';

const MAX_LENGTH = 100;
const PARTS_OF_DAY: Record<string, number> = { morning: 9, afternoon: 15, evening: 19 };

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
    // A month from 31 January runs over into March. With further days added, that cannot be made good.
    if (start.isCertain('day') && today.day > 28 && /month|\d ?mo\b|y(ea)?r/.test(result.text))
      return undefined;
    return start.isCertain('day') || day === today.day ? guess : guess?.subtract({ days: day });
  }
  if (start.isCertain('day')) {
    // In "6 may 17" and "15 jan 1700" the number may be a time.
    if (start.isCertain('year'))
      return /\b(19|[2-9]\d)\d\d\b|today|tonight|tomorrow|tmr|yesterday|last night/.test(result.text)
        ? guess
        : undefined;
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
  if (!start.isCertain('meridiem')) refuseAmbiguousHour(text, hour, minute);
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
  // In "friday 15" the number may be a day, and chrono would read 2027-13-01 as 13 January.
  if (start.isCertain('hour') && !/at |\d[:.]\d|[ap]m\b|noon|midday|midnight|o'clock/.test(text))
    return undefined;
  if (Number(/\d{4}[./-](\d+)/.exec(text)?.[1]) > 12) return undefined;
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

function read(words: string, calendar: Calendar, direction: Direction): Due | undefined {
  const { today } = calendar;
  const text = spelledOut(words, today, direction);
  // "2 weeks before 6 May" counts from the 6 May that would be meant alone.
  const [, span, side, base] = /^(.+?) (from|after|before) (.+)$/.exec(text) ?? [];
  if (base) {
    const from = base === 'now' ? calendar.dueOn(today) : read(base, calendar, direction);
    if (!from) return undefined;
    const then = new Calendar(calendar.zone, base === 'now' ? calendar.now : from.order);
    const time = isDate(from.text) ? '' : ` at ${calendar.wallClock(from.text).slice(11, 16)}`;
    if (base !== 'now' && !/(day|week|month|year)s?$/.test(span!)) return undefined;
    return read((side === 'before' ? `${span} ago` : `in ${span}`) + time, then, direction);
  }
  // chrono looks for a 29 February only in the years around the one that it is given.
  const result =
    parse(text, today) ?? (text.includes('29') ? parse(text, today.with({ year: 2028 })) : undefined);
  return result && dueOf(result, calendar, direction);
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
    refuseAmbiguousPhrase(words);
    const due =
      calendar.parseIso(withSeparators(words)) ??
      read(withNumbersRead(words, today, direction), calendar, direction);
    // Only a year of four digits can be stored.
    if (due && /^\d{4}-/.test(due.text)) return due;
  }
  throw new AppError('invalid_input', `"${clip(given, 60)}" is no date.`, {
    hint: `Write tomorrow, next friday 5pm, in 3 days, 6 May, or a date such as ${today.toString()}, which is today.`,
  });
}
