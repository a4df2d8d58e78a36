import { expect, it, onTestFinished, vi } from 'vitest';
import { timeOfLine } from './line-times.js';

/** A daemon two hours east of UTC. */
const clock = { toEpoch: (wall) => wall - 7200 };
const NOON = Date.UTC(2026, 2, 5, 12) / 1000;

it.each([
  ['nginx, errors', '2026/03/05 14:00:00 [emerg] 17#17: unknown directive "lisen"', 0],
  ['nginx, access', '10.0.0.1 - - [05/Mar/2026:07:00:00 -0500] "GET / HTTP/1.1" 504 167', 0],
  ['redis', '4012:M 05 Mar 2026 14:00:00.250 * Ready to accept connections tcp', 0.25],
  ['Python', '2026-03-05 14:00:00,500 - app - ERROR - boom', 0.5],
  ['Python, level first', 'WARNING  2026-03-05 14:00:00,500 views slow', 0.5],
  ['gunicorn', '[2026-03-05 12:00:00 +0000] [7] [INFO] Booting worker', 0],
  ['Django', '[05/Mar/2026 14:00:00] "GET / HTTP/1.1" 200 5', 0],
  ['Go', '2026/03/05 14:00:00 listening', 0],
  ['Go, with a prefix', '[api] 2026/03/05 14:00:00.500000 main.go:12: up', 0.5],
  ['slog', 'time=2026-03-05T13:00:00.000+01:00 level=INFO msg=up', 0],
  ['zap', `{"level":"info","ts":${NOON}.250123,"msg":"up"}`, 0.25],
  ['pino', `{"level":30,"time":${NOON}500,"pid":7,"msg":"up"}`, 0.5],
  ['winston', '{"level":"info","message":"up","timestamp":"2026-03-05T12:00:00.000Z"}', 0],
  ['MongoDB', '{"t":{"$date":"2026-03-05T12:00:00.000+00:00"},"s":"I"}', 0],
  ['postgres', '2026-03-05 12:00:00.250 UTC [88] LOG:  checkpoint starting', 0.25],
  ['postgres, a named zone', '2026-03-05 14:00:00.250 EET [88] LOG:  checkpoint starting', 0.25],
  ['postgres, a zone in hours', '2026-03-05 09:00:00.250 -03 [88] LOG:  checkpoint starting', 0.25],
  ['syslog, RFC 5424', '<34>1 2026-03-05T12:00:00Z web1 app - - - up', 0],
  ['Apache', '[Thu Mar 05 14:00:00.500000 2026] [core:error] [pid 7] oops', 0.5],
  ['date', 'Thu Mar  5 12:00:00 UTC 2026', 0],
  ['php-fpm', '[05-Mar-2026 14:00:00] NOTICE: ready to handle connections', 0],
  ['Ruby', 'I, [2026-03-05T14:00:00.500000 #7]  INFO -- : up', 0.5],
  ['colours', '\x1b[32minfo\x1b[0m: 2026-03-05T12:00:00Z up', 0],
  ['a label', 'web | 2026-03-05T12:00:00Z up', 0],
])('reads the time of %s', (_, line, fraction) => {
  expect(timeOfLine(line, clock)).toBe(NOON + fraction);
});

it('gives a time without a year the latest one that is not to come', () => {
  vi.setSystemTime(NOON * 1000);
  onTestFinished(() => void vi.useRealTimers());
  expect(timeOfLine('Mar  5 14:00:00 web1 cron[7]: done', clock)).toBe(NOON);
  expect(timeOfLine('Dec 31 02:00:00 web1 cron[7]: done', clock)).toBe(Date.UTC(2025, 11, 31) / 1000);
});

it.each([
  'Traceback (most recent call last):',
  '14:00:00 only a time of day',
  'expires at 2020-01-01 00:00:00',
  'ValueError: 2020-01-01 00:00:00 is too early',
  '  2020-01-01 00:00:00 in a table',
  '0000-00-00 00:00:00',
  '{"time":153,"msg":"took long"}',
])('finds none in %j', (line) => {
  expect(timeOfLine(line, clock)).toBeUndefined();
});
