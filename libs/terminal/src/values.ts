import type { Kind } from './view.js';

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const ISO_TIME = /^(\d{4})-(\d\d)-(\d\d)(?:[T ](\d\d:\d\d)[\d:.]*(Z|[+-]\d\d:\d\d)?)?$/;
const clocks = new Map<string | undefined, Intl.DateTimeFormat>();

/** What a clock in that zone shows, as `2026-03-01 17:00`. Swedish happens to write times that way. */
function wallClock(instant: number, timeZone: string | undefined): string {
  if (!clocks.has(timeZone))
    clocks.set(timeZone, new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' }));
  return clocks.get(timeZone)!.format(instant);
}

/**
 * An ISO 8601 time as `Mar 1 17:00`, with its year unless that is the present one. An instant is shown in the
 * zone; a date, or a time without an offset, stays as it is. Any other text is returned unchanged.
 */
function formatTime(text: string, timeZone: string | undefined): string {
  const isInstant = ISO_TIME.exec(text)?.[5] !== undefined && !Number.isNaN(Date.parse(text));
  const [, year, month, day, time] =
    ISO_TIME.exec(isInstant ? wallClock(Date.parse(text), timeZone) : text) ?? [];
  const monthName = MONTHS[Number(month) - 1];
  if (!year || !monthName) return text;
  const isThisYear = wallClock(Date.now(), timeZone).startsWith(year);
  return [monthName, Number(day), !isThisYear && year, time].filter(Boolean).join(' ');
}

/** @example formatDuration(3725) // "1h02m" */
function formatDuration(seconds: number): string {
  if (seconds < 60) return `${Math.floor(seconds * 10) / 10}s`;
  const pair = (large: number, small: number, [first, second]: string): string =>
    `${Math.floor(seconds / large)}${first}${String(Math.floor((seconds % large) / small)).padStart(2, '0')}${second}`;
  if (seconds < 3600) return pair(60, 1, 'ms');
  return seconds < 86_400 ? pair(3600, 60, 'hm') : pair(86_400, 3600, 'dh');
}

/** A value as a person reads it; "" for one that holds nothing. */
export function formatValue(value: unknown, kind: Kind, timeZone: string | undefined): string {
  if (value === undefined || value === null) return '';
  if (Array.isArray(value)) return value.map((item) => formatValue(item, kind, timeZone)).join(', ');
  if (typeof value === 'boolean') return value ? 'yes' : 'no';
  if (typeof value === 'string') return kind === 'time' ? formatTime(value, timeZone) : value;
  if (typeof value === 'number' && (kind === 'seconds' || kind === 'milliseconds'))
    return formatDuration(kind === 'seconds' ? value : value / 1000);
  return JSON.stringify(value);
}
