// The time that a program wrote near the start of a log line.
import { stripTerminalEscapes } from '@quarterdeck/base';
import type { Clock } from '../time/clock.js';

const MONTHS = 'Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec'.split(' ');
const MONTH = `(?<month>${MONTHS.join('|')})`;
const CLOCK = String.raw`(?<hour>\d\d):(?<minute>\d\d):(?<second>\d\d(?:[.,]\d+)?)`;
const ZONE = String.raw`(?: ?(?<zone>Z\b|UTC\b|GMT\b(?![+-])|[+-][01]\d(?::?\d\d)?\b))?`;
const LEVEL = '(?:trace|debug|info|notice|warn|warning|error|fatal)';
/** A level, a pid or a label may come first. A date further on, indented or after a word, is part of the message. */
const LEAD = String.raw`^(?!\s)(?:[^\s\d]{0,24}(?:\d{1,7}\D{1,3}|\d+>1)? +){0,2}(?<![a-z](?<!${LEVEL}):? +)[^\w\s]{0,2}`;
const JSON_KEY = String.raw`^\{.{0,200}?"(?:@?timestamp|time|ts|asctime|\$date)": ?`;
const ISO = String.raw`(?<year>\d{4})[-/](?<month>0[1-9]|1[0-2])[-/](?<day>\d\d)[T ]${CLOCK}${ZONE}`;
const FORMATS = [
  // ISO 8601, Python's logging, nginx's error log and Go's log.
  `${LEAD}${ISO}`,
  `${JSON_KEY}"${ISO}`,
  `^(?:\\w+=\\S* ){0,2}(?:time|ts)="?${ISO}`,
  // Redis, PHP and Tomcat.
  String.raw`${LEAD}(?<day>\d\d)[ -]${MONTH}[ -](?<year>\d{4}) ${CLOCK}${ZONE}`,
  // The access logs of web servers.
  String.raw`^(?:\S+ \S+ \S+ )?\[(?<day>\d\d)/${MONTH}/(?<year>\d{4})[: ]${CLOCK}${ZONE}`,
  // Syslog, `date` and Apache's error log.
  String.raw`^\[?(?:[A-Z][a-z]{2} )?${MONTH} +(?<day>\d\d?) ${CLOCK}${ZONE}(?: (?<year>20\d\d)\b)?`,
].map((source) => new RegExp(source));
const EPOCH = new RegExp(String.raw`${JSON_KEY}(1\d{9})(?:\.?(\d{3})\d*)?\b`);
/** Spares most lines without a time the other patterns. */
const ANY_TIME = /:\d\d:\d\d|^\{/;

/** Epoch seconds, or undefined for a line without a time. One without a zone is on the daemon's clock. */
export function timeOfLine(line: string, { toEpoch }: Pick<Clock, 'toEpoch'>): number | undefined {
  const head = stripTerminalEscapes(line.slice(0, 300));
  if (!ANY_TIME.test(head)) return undefined;
  const [, seconds, ms = 0] = EPOCH.exec(head) ?? [];
  if (seconds) return Number(seconds) + Number(ms) / 1000;
  for (const format of FORMATS) {
    const fields = format.exec(head)?.groups;
    if (!fields) continue;
    const wall = wallSeconds(fields);
    return fields.zone ? wall - offsetOf(fields.zone) : toEpoch(wall);
  }
  return undefined;
}

function wallSeconds({ year, month = '', day, hour, minute, second = '' }: Record<string, string>): number {
  const monthIndex = MONTHS.includes(month) ? MONTHS.indexOf(month) : Number(month) - 1;
  const inYear = (fullYear: number): number =>
    Date.UTC(fullYear, monthIndex, Number(day), Number(hour), Number(minute)) / 1000 +
    Number(second.replace(',', '.'));
  if (year) return inYear(Number(year));
  // Syslog leaves the year out. The daemon's zone may be up to a day ahead.
  const tomorrow = new Date(Date.now() + 86_400_000);
  const latest = inYear(tomorrow.getUTCFullYear());
  return latest * 1000 <= tomorrow.getTime() ? latest : inYear(tomorrow.getUTCFullYear() - 1);
}

function offsetOf(zone: string): number {
  const [, sign = '+', hours = 0, minutes = 0] = /([+-])(\d\d):?(\d\d)?/.exec(zone) ?? [];
  return Number(`${sign}1`) * (Number(hours) * 3600 + Number(minutes) * 60);
}
