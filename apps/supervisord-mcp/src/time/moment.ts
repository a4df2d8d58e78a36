import { AppError } from '@quarterdeck/base';
import * as z from 'zod';

/** An argument such as `since`. `parseMoment` reads it. */
export const Moment = z.string().trim().min(1).max(100);

const UNIT_SECONDS = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };
const AMOUNT =
  /(\d+(?:\.\d+)?) ?(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:ours?|rs?)?|d(?:ays?)?|w(?:eeks?)?) ?/gi;
const DATE_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?)?$/i;
const TIME_OF_DAY = /^([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?$/;

/** Epoch seconds of `1h30m` (ago), `14:05` (the latest such time) or an ISO time. No zone means the server's. */
export function parseMoment(text: string, argument: string, now = Date.now() / 1000): number {
  const moment = ago(text, now) ?? timeOfDay(text, now) ?? dateTime(text);
  if (moment !== undefined) return Math.max(0, moment);
  throw new AppError('invalid_input', `${argument} is neither a span of time nor a time.`, {
    hint: 'Give a span such as 90s, 15m, 1h or 2d, or a time such as 14:05 or 2026-03-01T14:05:00Z.',
  });
}

function ago(text: string, now: number): number | undefined {
  if (!/^\d/.test(text) || !/^(ago)?$/i.test(text.replace(AMOUNT, ''))) return undefined;
  return [...text.matchAll(AMOUNT)].reduce(
    (moment, [, amount, unit]) =>
      moment - Number(amount) * UNIT_SECONDS[unit![0]!.toLowerCase() as keyof typeof UNIT_SECONDS],
    now,
  );
}

function timeOfDay(text: string, now: number): number | undefined {
  const [, hours, minutes, seconds = 0] = TIME_OF_DAY.exec(text) ?? [];
  if (!hours) return undefined;
  const date = new Date(now * 1000);
  date.setHours(Number(hours), Number(minutes), Number(seconds), 0);
  if (date.getTime() > now * 1000) date.setDate(date.getDate() - 1);
  return date.getTime() / 1000;
}

function dateTime(text: string): number | undefined {
  const [, day = '', clock = '00:00', zone = ''] = DATE_TIME.exec(text) ?? [];
  // Date.parse would take 30 February for a day in March.
  if (!z.iso.date().safeParse(day).success) return undefined;
  const ms = Date.parse(`${day}T${clock.replace(',', '.')}${zone.toUpperCase()}`);
  return Number.isNaN(ms) ? undefined : ms / 1000;
}

/** @example isoTime(0) // "1970-01-01T00:00:00Z" */
export function isoTime(epochSeconds: number): string {
  return new Date(epochSeconds * 1000).toISOString().replace(/\.\d+Z$/, 'Z');
}

/** @example describeSpan(700) // "11 minutes" */
export function describeSpan(seconds: number): string {
  const { m, h, d } = UNIT_SECONDS;
  if (seconds < 2 * m) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 2 * h) return `${Math.floor(seconds / m)} minutes`;
  return seconds < 2 * d ? `${Math.floor(seconds / h)} hours` : `${Math.floor(seconds / d)} days`;
}
