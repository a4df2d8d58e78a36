import fc from 'fast-check';
import { Temporal } from 'temporal-polyfill';
import { afterEach, expect, test, vi } from 'vitest';
import { Calendar } from './calendar.js';
import { readPeriod } from './reading.js';
import { dueInWords } from './words.js';

/** Friday 31 January 2031, 16:20 in Berlin. */
const friday = new Calendar('Europe/Berlin', Date.parse('2031-01-31T15:20Z'));
const read = (text, calendar = friday, direction = undefined) =>
  calendar.describe(dueInWords(text, calendar, direction).text).replace(/^\w+ /, '');

afterEach(() => vi.unstubAllEnvs());

test.each([
  ['today', '2031-01-31'],
  ['tonight', '2031-01-31'],
  ['now', '2031-01-31 16:20'],
  ['Tomorrow', '2031-02-01'],
  ['tom 9am', '2031-02-01 09:00'],
  ['tomorrow morning', '2031-02-01 09:00'],
  ['tomorrow at noon', '2031-02-01 12:00'],
  ['tomorrow 5.10pm', '2031-02-01 17:10'],
  ['tomorrow 05:30', '2031-02-01 05:30'],
  ['tomorrow at 9', '2031-02-01 09:00'],
  ['tonight at 7', '2031-01-31 19:00'],
  ['this evening', '2031-01-31 19:00'],
  ['the day after tomorrow', '2031-02-02'],
  ['yesterday', '2031-01-30'],
  ['friday', '2031-01-31'],
  ['by Friday.', '2031-01-31'],
  ['fri 5pm', '2031-01-31 17:00'],
  ['friday 9am', '2031-02-07 09:00'],
  ['friday at midnight', '2031-01-31 23:59'],
  ['thursday', '2031-02-06'],
  ['this sunday', '2031-02-02'],
  ['next friday 5pm', '2031-02-07 17:00'],
  ['next monday', '2031-02-03'],
  ['next sunday', '2031-02-09'],
  ['tuesday next week', '2031-02-04'],
  ['next week tuesday', '2031-02-04'],
  ['last friday', '2031-01-24'],
  ['this weekend', '2031-02-01'],
  ['5pm', '2031-01-31 17:00'],
  ['9am', '2031-02-01 09:00'],
  ['in 3 days', '2031-02-03'],
  ['in 3 days at 5pm', '2031-02-03 17:00'],
  ['in two weeks', '2031-02-14'],
  ['3d', '2031-02-03'],
  ['2 days ago', '2031-01-29'],
  ['in 90 minutes', '2031-01-31 17:50'],
  ['next week', '2031-02-07'],
  ['next month', '2031-02-28'],
  ['in 3 months', '2031-04-30'],
  ['in 2 months', '2031-03-31'],
  ['this week', '2031-02-02'],
  ['eom', '2031-01-31'],
  ['end of next month', '2031-02-28'],
  ['end of the year', '2031-12-31'],
  ['the 30th', '2031-03-30'],
  ['15th at 9am', '2031-02-15 09:00'],
  ['6 May', '2031-05-06'],
  ['May 6th, 2032', '2032-05-06'],
  ['Tue 6 May 2031 17:00', '2031-05-06 17:00'],
  ['31 January', '2031-01-31'],
  ['30 January', '2032-01-30'],
  ['29 February', '2032-02-29'],
  ['13/04/2031', '2031-04-13'],
  ['04/13/2031', '2031-04-13'],
  ['04/04/2031', '2031-04-04'],
  ['24.12.2031', '2031-12-24'],
  ['2031/04/03', '2031-04-03'],
  ['2031-04-03 5pm', '2031-04-03 17:00'],
  ['tues 5 p.m.', '2031-02-04 17:00'],
  ['coming weds @ 9:30', '2031-02-05 09:30'],
  ['5pm on the 15th', '2031-02-15 17:00'],
  ['3d 5pm', '2031-02-03 17:00'],
  ['monday eod', '2031-02-03'],
  ['tonight at 12', '2031-01-31 23:59'],
  ['next weekday', '2031-02-03'],
  ['in 6 business days', '2031-02-10'],
  ['monday this week', '2031-01-27'],
  ['sunday last week', '2031-01-26'],
  ['a week from today', '2031-02-07'],
  ['2 hours from now', '2031-01-31 18:20'],
  ['3 days from now', '2031-02-03'],
  ['2 weeks from monday 5pm', '2031-02-17 17:00'],
  ['2 days before 6 January', '2032-01-04'],
  ['in a fortnight', '2031-02-14'],
  ['day before yesterday', '2031-01-29'],
  ['1st of next month', '2031-02-01'],
  ['som', '2031-02-01'],
  ['eoq', '2031-03-31'],
  ['now+2wks', '2031-02-14'],
  ['13.4.', '2031-04-13'],
  ['24.12.2031 17:00', '2031-12-24 17:00'],
  ['20310506T170000Z', '2031-05-06 19:00'],
  ['evening of 6 may', '2031-05-06 19:00'],
  ['morning next sunday', '2031-02-09 09:00'],
  ['monday night at 12', '2031-02-03 23:59'],
  ['eod monday', '2031-02-03'],
  ['last day of next month', '2031-02-28'],
  ['tomorrow 5pm UTC', '2031-02-01 18:00'],
])('on a Friday afternoon "%s" is %s', (text, shown) => expect(read(text)).toBe(shown));

test.each([
  ['monday', '2031-01-27'],
  ['friday', '2031-01-31'],
  ['6 May', '2030-05-06'],
  ['the 1st', '2031-01-01'],
])('looking back, "%s" is %s', (text, shown) => expect(read(text, friday, 'back')).toBe(shown));

test.each([
  ['03/04/2031', '3 April 2031 (2031-04-03) or 4 March 2031 (2031-03-04)'],
  ['3.4.2031 17:00', '(2031-04-03) or'],
  ['thu 3-4-31', '(2031-04-03) or'],
  ['5pm 3.4.2031', '(2031-04-03) or'],
  ['3/4', '(2031-04-03) or'],
  ['27/05/06', '(2006-05-27) or 6 May 2027'],
  ['9.30', 'a time or a date'],
  ['tonight at 1', 'early on the next'],
  ['friday night at 12:30am', 'early on the next'],
  ['in 1 month and 1 day', 'is no date'],
  ['in 3m', '3 minutes or 3 months'],
  ['tomorrow at 5', '05:00 or at 17:00'],
  ['friday 6 May 2031', 'another weekday than Tuesday 2031-05-06'],
  ...[
    'soon',
    '2031-13-01',
    '2031/25/12',
    '31/02/2031',
    'fri 15',
    'next month 15',
    '17h',
    '15 jan 1700',
    '6 may 17',
    'May',
    '5',
    '30 February',
    'tomorrow 25:00',
    'not tomorrow',
    'mon to fri',
    'today or tomorrow',
    'in 9000 years',
    'in 99999999999 hours',
    'in 99999999999 days',
    'today '.repeat(1e5),
  ].map((text) => [text, 'is no date']),
])('refuses case %#', (text, cause) => expect(() => read(text)).toThrow(cause));

test.each(['UTC', 'Europe/Berlin', 'America/New_York', 'Pacific/Kiritimati'])(
  'a clock change is right on a machine in %s',
  (zone) => {
    vi.stubEnv('TZ', zone);
    const eve = new Calendar('Europe/Berlin', Date.parse('2031-03-29T22:30Z'));
    expect(
      ['tomorrow', 'tomorrow 9am', 'tomorrow 2:30am', 'in 14 hours'].map(
        (text) => dueInWords(text, eve).text,
      ),
    ).toEqual([
      '2031-03-30',
      '2031-03-30T07:00:00.000Z',
      '2031-03-30T01:30:00.000Z',
      '2031-03-30T12:30:00.000Z',
    ]);
    // New York's clocks skip this time, and Berlin's do not.
    expect(dueInWords('9 March 2031 2:30am', eve).text).toBe('2031-03-09T01:30:00.000Z');
  },
);

test("days, weekdays and hours count on the user's calendar, in any zone", () => {
  const zone = fc.constantFrom(...Intl.supportedValuesOf('timeZone'));
  const second = fc.integer({ min: Date.UTC(2024, 0) / 1000, max: Date.UTC(2036, 0) / 1000 });
  const property = fc.property(
    zone,
    zone,
    second,
    fc.integer({ min: 1, max: 400 }),
    (user, machine, now, n) => {
      vi.stubEnv('TZ', machine);
      const calendar = new Calendar(user, now * 1000);
      const { today } = calendar;
      expect(read(`in ${n} days at 5pm`, calendar)).toBe(`${today.add({ days: n })} 17:00`);
      expect(read(`in ${n} months`, calendar)).toBe(`${today.add({ months: n })}`);
      expect(dueInWords(`in ${n} hours`, calendar).order).toBe((now + n * 3600) * 1000);
      const monday = today.subtract({ days: today.dayOfWeek - 1 });
      const weekday = monday.add({ days: 7 + (n % 7) });
      const name = weekday.toLocaleString('en', { weekday: 'long' });
      expect(read(`next ${name}`, calendar)).toBe(`${weekday}`);
      expect(today.until(Temporal.PlainDate.from(read(name, calendar))).days).toBe(
        (weekday.dayOfWeek - today.dayOfWeek + 7) % 7,
      );
    },
  );
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test('any text is a date that can be stored, or is refused with a reason', () => {
  const word = fc.constantFrom(
    ...'in at next last this end of the 0 3 31st 99999 5pm 25:00 1/2 may friday week month hours ago midnight utc -'.split(
      ' ',
    ),
  );
  const property = fc.property(fc.array(word, { maxLength: 4 }), (words) => {
    let due;
    try {
      due = dueInWords(words.join(' '), friday);
    } catch (error) {
      return void expect(error.code).toBe('invalid_input');
    }
    expect(friday.parseIso(due.text)).toEqual(due);
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each([
  [['this week', 'this_week'], 'from Monday 2031-01-27 to Sunday 2031-02-02'],
  [['last month', undefined], 'on or after Sunday 2030-12-01'],
  [[undefined, 'monday 5pm'], 'up to Monday 2031-02-03 17:00'],
  [['saturday', 'friday'], 'from Saturday 2031-02-01 to Friday 2031-02-07'],
  [['today', 'friday'], 'on Friday 2031-01-31'],
])('the period %j is %s', async (ends, shown) =>
  expect((await readPeriod(ends, friday, 'ahead')).shown).toBe(shown),
);

test('a period that ends before it begins is refused with both dates', () =>
  expect(readPeriod(['monday', 'tomorrow'], friday, 'ahead')).rejects.toThrow(/2031-02-01.*2031-02-03/));
