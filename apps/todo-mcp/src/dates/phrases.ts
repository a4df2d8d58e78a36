import type { Temporal } from 'temporal-polyfill';
import { WEEKDAYS } from './calendar.js';
import { dateOf, type Direction, nearestDay, weekdayOf } from './days.js';
import { namedDays } from './periods.js';

type Day = Temporal.PlainDate;

const WHICH = '(last|this|next)';
const PERIOD = '(week|month|quarter|year)';
const WEEKDAY = `(${WEEKDAYS.join('|')})`;
const WORKDAY = '(?:weekday|(?:work|working|business) ?day)';
const TIME = String.raw`\d\d?(?:[:.]\d\d)? ?[ap]m|\d\d?:\d\d`;
const PERIODS: Record<string, string> = { w: 'week', m: 'month', q: 'quarter', y: 'year' };

/** Other spellings of what chrono or `DAYS` knows, in the order in which they are applied. */
const SPELLINGS: [RegExp, string | ((...groups: string[]) => string)][] = [
  [/\b([ap])\.m\b\.?/, '$1m'],
  [/ ?@ ?/, ' at '],
  [/^(?:(?:due|by|on|the|this coming|coming) )+/, ''],
  [new RegExp(`^(?:at )?(${TIME}) on (?:the )?(.+)`), '$2 at $1'],
  [/\b(?:mon|tues?|weds?|thu|thurs?|fri|sat|sun)\b/, (word) => WEEKDAYS[weekdayOf(word) - 1]!],
  [/^tod\b|^(?:eod|end of (?:the )?day)$/, 'today'],
  [/ (?:eod|end of (?:the )?day)$/, ''],
  [/^tom\b/, 'tomorrow'],
  [/^eod (.+)/, '$1'],
  [/^(morning|afternoon|evening) (?!at )(?:of |on )?(.+)/, '$2 $1'],
  [/^tonight(?= (?:at )?12$)/, 'today night'],
  [/ night (?:at )?12$/, ' at midnight'],
  [/^last day of/, 'end of'],
  [/^day after tomorrow/, 'in 2 days'],
  [/^day before yesterday/, '2 days ago'],
  [/\b(?:a|one) fortnight/, '2 weeks'],
  // Taskwarrior's forms, in which the start of a period is that of the next one.
  [/^eo([wmqy])\b/, (_, unit) => `end of this ${PERIODS[unit]}`],
  [/^so([wmqy])\b/, (_, unit) => `start of next ${PERIODS[unit]}`],
  [/^(?:now|today) ?\+ ?/, 'in '],
  [/(?<=\d) ?wks?\b/, ' weeks'],
  [
    new RegExp(
      String.raw`^(?=\d+ ?(?:d|w|mo|y|min|(?:minute|hour|day|week|month|year)s?)(?:$| at | ${TIME}))`,
    ),
    'in ',
  ],
  [new RegExp(`^${WHICH} week (?:on )?${WEEKDAY}`), '$2 $1 week'],
  [new RegExp(`^next ${WEEKDAY}`), '$1 next week'],
  [new RegExp(`^next ${WORKDAY}`), 'in 1 workday'],
  [new RegExp(`^this ${PERIOD}\\b`), 'end of this $1'],
];

function addWorkdays(day: Day, count: number): Day {
  for (let left = count; left > 0; left -= Number(day.dayOfWeek <= 5)) day = day.add({ days: 1 });
  return day;
}

/** The phrases for a day that chrono does not know, or would read on a week that begins on Sunday. */
const DAYS: [
  pattern: string,
  day: (groups: (string | undefined)[], today: Day, direction: Direction) => Day | undefined,
][] = [
  [
    `(start|beginning|end) of (?:the )?(?:${WHICH} )?${PERIOD}`,
    ([end, which = 'this', unit], today) => namedDays(`${which} ${unit}`, today)![end === 'end' ? 1 : 0],
  ],
  [
    `${WEEKDAY} (?:of )?${WHICH} week`,
    ([weekday, which], today) => namedDays(`${which} week`, today)![0].add({ days: weekdayOf(weekday!) - 1 }),
  ],
  ['(?:this )?weekend', (_, today) => today.add({ days: Math.max(0, 6 - today.dayOfWeek) })],
  [String.raw`in (\d{1,3}) ${WORKDAY}s?`, ([count], today) => addWorkdays(today, Number(count))],
  [
    String.raw`(\d\d?)(?:st|nd|rd|th) (?:of )?${WHICH} month`,
    ([day, which], today) => {
      const [{ year, month }] = namedDays(`${which} month`, today)!;
      return dateOf(year, month, Number(day));
    },
  ],
  [
    String.raw`(\d\d?)(?:st|nd|rd|th)(?=$| at | \d)`,
    ([day], today, direction) =>
      nearestDay(today, direction, (months) => {
        const { year, month } = today.add({ months });
        return dateOf(year, month, Number(day));
      }),
  ],
];

/** Rewrites a date in lower-case words so that chrono reads it as it was meant. */
export function spelledOut(given: string, today: Day, direction: Direction): string {
  let text = given;
  for (const [pattern, by] of SPELLINGS)
    text = typeof by === 'string' ? text.replace(pattern, by) : text.replace(pattern, by);
  for (const [pattern, dayOf] of DAYS) {
    const [phrase, ...groups] = new RegExp(`^${pattern}\\b`).exec(text) ?? [];
    const day = phrase && dayOf(groups, today, direction);
    if (day) return day.toString() + text.slice(phrase.length);
  }
  return text;
}
