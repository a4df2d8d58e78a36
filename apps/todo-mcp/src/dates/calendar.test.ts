import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Calendar } from './calendar.js';
import { readDays, readDue } from './reading.js';

const at = (zone, time) => new Calendar(zone, Date.parse(time));
const HOUR = 3_600_000;

test.each([
  ['Europe/Berlin', '2027-03-28T12:00Z', 23],
  ['Europe/Berlin', '2027-10-31T12:00Z', 25],
  ['America/Santiago', '2027-09-05T15:00Z', 23],
  ['Australia/Lord_Howe', '2027-04-04T02:00Z', 24.5],
])('in %s the day of %s has %d hours', async (zone, time, hours) => {
  const { from, until } = await readDays('today', at(zone, time));
  expect((until - from) / HOUR).toBe(hours);
});

test('a week runs from Monday to Sunday', async () => {
  expect(await readDays('This week', at('UTC', '2026-12-27T23:00Z'))).toMatchObject({
    firstDay: '2026-12-21',
    lastDay: '2026-12-27',
  });
});

test.each([
  ['2027-01-02', '2027-01-02'],
  ['2027-07-01T09:30', '2027-07-01T07:30:00.000Z'],
  ['2027-01-01 09:30:15', '2027-01-01T08:30:15.000Z'],
  ['2027-01-01T09:30-05:00', '2027-01-01T14:30:00.000Z'],
  ['2027-01-01T09:30:00z', '2027-01-01T09:30:00.000Z'],
  ['2027-01-01T09:30[America/New_York]', '2027-01-01T14:30:00.000Z'],
  ['2027-01-01T09:30[Europe/Zurich]', '2027-01-01T08:30:00.000Z'],
  ['2027-01-01T09:30+09:00[Asia/Tokyo]', '2027-01-01T00:30:00.000Z'],
])('in Berlin %s is stored as %s', (text, stored) => {
  expect(new Calendar('Europe/Berlin').parseIso(text).text).toBe(stored);
});

test.each([
  'soon',
  '2027-02-30',
  '2027-01-01T25:00',
  '20271301',
  '2027-01-01T09:30[Mars/Olympus]',
  '9999-12-31T23:00-05:00',
])('refuses %s', async (text) => {
  await expect(readDue(text, new Calendar('UTC'))).rejects.toThrow('is no date');
});

test('any moment lies in its own today, which Intl names alike', () => {
  const moment = fc.integer({ min: Date.UTC(2020, 0), max: Date.UTC(2035, 0) });
  const property = fc.property(
    fc.constantFrom(...Intl.supportedValuesOf('timeZone')),
    moment,
    (timeZone, now) => {
      const calendar = new Calendar(timeZone, now);
      const { firstDay, from, until } = calendar.days(calendar.today);
      const dayOf = (ms) => new Date(ms).toLocaleDateString('sv', { timeZone });
      expect([from, now, until - 1].map(dayOf)).toEqual([firstDay, firstDay, firstDay]);
      expect([from - 1, until].map(dayOf)).not.toContain(firstDay);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 200 });
});
