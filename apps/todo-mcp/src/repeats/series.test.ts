import fc from 'fast-check';
import { Temporal } from 'temporal-polyfill';
import { expect, test } from 'vitest';
import { Calendar } from '../dates/calendar.js';
import { Repeat } from './repeat.js';
import { changeSeries, moveSeries, nextInSeries, startSeries } from './series.js';

const at = (time, zone = 'Europe/Berlin') => new Calendar(zone, Date.parse(time));
/** Wednesday 1 January 2031, 13:00. */
const newYear = at('2031-01-01T12:00Z');
const shown = (due) => due && newYear.describe(due.text).replace(/^\w+ /, '');
const start = (text, due) => startSeries(text, due ? newYear.parseIso(due) : null, newYear);

/** The first dates of a series whose todos are all completed early. */
function datesOf(text, due, count) {
  const dates = [];
  for (let todo = start(text, due); todo && dates.length < count; todo = nextInSeries(todo, newYear)) {
    expect(Repeat.parse(todo.repeat)).toEqual(todo.repeat);
    dates.push(shown(todo.due).replace('2031-', ''));
  }
  return dates;
}

test.each([
  ['every month', '2031-01-31', '01-31, 02-28, 03-31, 04-30'],
  ['FREQ=MONTHLY', '2031-01-31T09:00', '01-31 09:00, 02-28 09:00, 03-31 09:00'],
  ['Quarterly', '2031-01-31', '01-31, 04-30, 07-31'],
  ['yearly', '2032-02-29', '2032-02-29, 2033-02-28, 2034-02-28, 2035-02-28, 2036-02-29'],
  ['every month', '2031-01-30', '01-30, 02-28, 03-30, 04-30, 05-30'],
  ['every 29 feb', null, '02-28, 2032-02-29'],
  ['every month on the 31st', null, '01-31, 02-28, 03-31'],
  ['every 30th and 31st', '2031-01-31', '01-31, 02-28, 03-30, 03-31'],
  ['RRULE:FREQ=MONTHLY;BYMONTHDAY=31', null, '01-31, 03-31, 05-31'],
  ['every last day of the month', null, '01-31, 02-28'],
  ['every month on the 1st and 15th', null, '01-01, 01-15, 02-01'],
  ['every last friday', null, '01-31, 02-28, 03-28'],
  ['every 2nd tuesday of the month', null, '01-14, 02-11'],
  ['every first workday', '2031-01-01', '01-01, 02-03, 03-03'],
  ['every weekday', '2031-01-02', '01-02, 01-03, 01-06'],
  ['every weekend', null, '01-04, 01-05, 01-11'],
  ['every day', null, '01-01, 01-02'],
  ['every other day', null, '01-01, 01-03'],
  ['every three days', '2031-01-05', '01-05, 01-08'],
  ['every mon, thurs and saturday', null, '01-02, 01-04, 01-06'],
  ['tuesdays', null, '01-07, 01-14'],
  ['every monday', '2031-01-08', '01-08, 01-13'],
  ['every other monday', null, '01-06, 01-20'],
  ['every 2 weeks on mon and fri', null, '01-03, 01-13, 01-17'],
  ['every 2 mondays', null, '01-06, 01-20'],
  ['every third day', null, '01-01, 01-04'],
  ['every 2nd week', null, '01-01, 01-15'],
  ['every 3rd day of the month', null, '01-03, 02-03'],
  ['every first day', null, '01-01, 02-01'],
  ['1st of every month', null, '01-01, 02-01'],
  ['every 1st and 3rd monday', null, '01-06, 01-20, 02-03'],
  ['every fri-mon', null, '01-03, 01-04, 01-05, 01-06, 01-10'],
  ['every mon wed fri', null, '01-01, 01-03, 01-06'],
  ['weekends', null, '01-04, 01-05'],
  ['on mondays', null, '01-06, 01-13'],
  ['once a week', null, '01-01, 01-08'],
  ['every morning', null, '01-02 09:00, 01-03 09:00'],
  ['every monday evening', null, '01-06 19:00'],
  ['every week starting monday', '2031-01-02T17:00', '01-06 17:00, 01-13 17:00'],
  ['every monday starting next week', null, '01-06, 01-13'],
  ['every month on the 1st starting next month', null, '02-01, 03-01'],
  ['every day until friday at 9am', null, '01-02 09:00, 01-03 09:00'],
  ['every day starting monday until friday', null, '01-06, 01-07'],
  ['every evening at 8', null, '01-01 20:00'],
  ['every May 6', null, '05-06, 2032-05-06'],
  ['every day at 9am', null, '01-02 09:00, 01-03 09:00'],
  ['every friday 17:30', '2031-01-10', '01-10 17:30, 01-17 17:30'],
  ['every week starting 6 May', null, '05-06, 05-13'],
  ['every 12 hours', '2031-01-02T08:00', '01-02 08:00, 01-02 20:00, 01-03 08:00'],
  ['every 4 hours', null, '01-01 14:00, 01-01 18:00'],
  ['daily', '2031-03-29T02:30', '03-29 02:30, 03-30 03:30, 03-31 02:30'],
  ['weekly', '2031-10-20T09:00', '10-20 09:00, 10-27 09:00'],
  ['freq=weekly;interval=2;byday=tu,th', null, '01-02, 01-14, 01-16'],
])('"%s" from %s is due on %s', (text, due, dates) => {
  expect(datesOf(text, due, dates.split(', ').length).join(', ')).toBe(dates);
});

test.each([
  'every day until friday',
  'daily for 3 times',
  'FREQ=DAILY;COUNT=3',
  'FREQ=DAILY;UNTIL=20310103',
  'FREQ=DAILY;UNTIL=20310103T120000Z',
])('"%s" ends', (text) => expect(datesOf(text, '2031-01-01', 9)).toEqual(['01-01', '01-02', '01-03']));

test('a date in a recurrence is shown as it was understood', () => {
  expect(start('Every day until Friday').repeat.text).toBe('Every day until 2031-01-03');
});

test.each([
  ['every week', '2021-01-04', '2031-01-06'],
  ['every day', '1990-01-01', '2031-01-02'],
  ['every day', '2030-01-01T18:00', '2031-01-01 18:00'],
  ['every month', '2029-01-31', '2031-01-31'],
  ['every month', '1700-01-31', '2031-01-31'],
  ['FREQ=DAILY;COUNT=5', '2030-12-29', '2031-01-02'],
  ['FREQ=DAILY;COUNT=4', '2030-12-29', undefined],
  ['every 2 weeks after completion', '2030-06-01', '2031-01-15'],
  ['every! 3 days', '2031-03-01T08:00', '2031-01-04 08:00'],
  ['monthly after completion', null, '2031-02-01'],
  ['every 3 hours after completion', '2030-06-01T08:15', '2031-01-01 16:00'],
])('"%s", due %s and completed on New Year, is next due %s', (text, due, next) => {
  expect(shown(nextInSeries(start(text, due), newYear)?.due)).toBe(next);
});

test.each([
  ['every month', '2031-01-31', ['2031-02-02'], '2031-03-02'],
  ['every day at 9am', '2031-01-02T09:00', ['2031-01-02T08:00'], '2031-01-03 09:00'],
  ['every monday', '2031-01-06', ['2031-01-04'], '2031-01-13'],
  ['every monday', '2031-01-06T09:00', ['2031-01-08', '2031-01-04', '2031-01-03'], '2031-01-13 09:00'],
  ['every monday', '2031-03-03', ['2031-01-04'], '2031-01-06'],
  ['every other monday', '2031-01-06', ['2031-01-14'], '2031-01-20'],
  ['every other monday', '2031-01-06', ['2031-01-13'], '2031-01-27'],
  ['every other friday', '2031-01-31', ['2031-01-23'], '2031-02-14'],
  ['every 6 months on the 15th', '2031-06-15', ['2031-05-10'], '2031-12-15'],
  ['every monday at 9am', '2031-01-06', ['2031-01-13T08:00'], '2031-01-20 09:00'],
  ['every 3 months on the 1st', '2031-02-01', ['2031-01-31'], '2031-05-01'],
])('"%s", due %s and moved to %j, is next due %s', (text, due, moves, next) => {
  let todo = start(text, due);
  for (const to of moves.map((move) => newYear.parseIso(move)))
    todo = { repeat: moveSeries(todo, to, newYear), due: to };
  expect(shown(nextInSeries(todo, newYear).due)).toBe(next);
});

test('editing a recurrence neither rewinds its series nor restarts its count', () => {
  const second = nextInSeries(start('every week at 9am starting monday for 3 times'), newYear);
  const { due, repeat } = changeSeries(
    second,
    second.repeat.text.replace('week at 9am', '2 weeks at 10am'),
    newYear,
  );
  expect([shown(due), repeat.left]).toEqual(['2031-01-13 10:00', 1]);
  expect(shown(changeSeries(second, 'weekly starting 6 May', newYear).due)).toBe('2031-05-06 09:00');
});

test('a time keeps to its own zone when it is completed from another', () => {
  const next = nextInSeries(start('weekly', '2031-03-24T09:00'), at('2031-03-24T12:00Z', 'Asia/Tokyo'));
  expect(next.due.text).toBe('2031-03-31T07:00:00.000Z');
});

test.each([
  ['sometimes', 'is not understood'],
  ['friday', 'is not understood'],
  ['every', 'is not understood'],
  ['every day except sunday', 'is not understood'],
  ['every week on the 15th', 'is not understood'],
  ['every 2 weekdays', 'is not understood'],
  ['every other weekday', 'is not understood'],
  ['every second friday', 'could be every other friday'],
  ['every 2 weeks on friday after completion', 'cannot both'],
  ['every day at 25', 'has no such time'],
  ['every 0 days', 'cannot have INTERVAL=0'],
  ['every 30 february', 'matches no date'],
  ['every day at 5', '05:00 or at 17:00'],
  ['every day until 03/04/2031', '2031-04-03'],
  ['every day until yesterday', 'ends before its first date'],
  ['FREQ=MINUTELY', 'more often than hourly'],
  ['INTERVAL=2', 'has no FREQ'],
  ['FREQ=DAILY;FOO=1', 'cannot have FOO=1'],
  ['FREQ=MONTHLY;BYMONTHDAY=40', 'cannot have BYMONTHDAY=40'],
  ['FREQ=DAILY;UNTIL=20310230', 'cannot have UNTIL'],
  ['DTSTART:20310101T090000Z\nRRULE:FREQ=DAILY', 'DTSTART'],
])('"%s" is refused: %s', (text, cause) => expect(() => start(text)).toThrow(cause));

test('the next is the first date of the series that is still to come', () => {
  const property = fc.property(
    fc.constantFrom(...Intl.supportedValuesOf('timeZone')),
    fc.constantFrom('days', 'weeks', 'months', 'years'),
    fc.integer({ min: 2, max: 9 }),
    fc.integer({ min: -800, max: 100 }),
    fc.boolean(),
    (zone, unit, interval, offset, isTimed) => {
      const calendar = at('2031-01-01T12:00Z', zone);
      const first = Temporal.PlainDate.from('2031-01-31').add({ days: offset });
      const dueOf = (day) => (isTimed ? calendar.dueAt(day.toPlainDateTime('02:15')) : calendar.dueOn(day));
      // A first time that the clocks skip is another time.
      fc.pre(!isTimed || calendar.describe(dueOf(first).text).endsWith('02:15'));
      let steps = 1;
      const isPast = (day) => (isTimed ? dueOf(day).order <= calendar.now : `${day}` <= `${calendar.today}`);
      while (isPast(first.add({ [unit]: steps * interval }))) steps++;
      const next = nextInSeries(startSeries(`every ${interval} ${unit}`, dueOf(first), calendar), calendar);
      expect(next.due).toEqual(dueOf(first.add({ [unit]: steps * interval })));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test('any words make a series that can be stored, or are refused with a reason', () => {
  const word = fc.constantFrom(
    ...'other 2 0 31st last day weeks month monday may on the at 9am until friday starting times , and after completion'.split(
      ' ',
    ),
  );
  const property = fc.property(fc.array(word, { maxLength: 5 }), (words) => {
    let series;
    try {
      series = start(`every ${words.join(' ')}`);
    } catch (error) {
      return void expect(error.code).toBe('invalid_input');
    }
    expect(Repeat.safeParse(series.repeat).error).toBeUndefined();
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
