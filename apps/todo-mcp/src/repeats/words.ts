import { type Calendar, isDate, WEEKDAYS } from '../dates/calendar.js';
import { dueInWords } from '../dates/words.js';
import { formatRule, noRecurrence, parseRule, type Pattern, type Rule } from './rule.js';

const NUMBERS = 'one two three four five six seven eight nine ten eleven twelve'.split(' ');
const ORDINALS = 'first second third fourth fifth'.split(' ');
const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
);

const UNITS: Record<string, [frequency: string, length: number]> = {
  hour: ['HOURLY', 1],
  day: ['DAILY', 1],
  week: ['WEEKLY', 1],
  fortnight: ['WEEKLY', 2],
  month: ['MONTHLY', 1],
  quarter: ['MONTHLY', 3],
  year: ['YEARLY', 1],
};
const ADVERBS: Record<string, string> = {
  hourly: 'hour',
  daily: 'day',
  everyday: 'day',
  weekdays: 'weekday',
  weekly: 'week',
  biweekly: 'fortnight',
  fortnightly: 'fortnight',
  monthly: 'month',
  quarterly: 'quarter',
  yearly: 'year',
  annually: 'year',
};
const WORKDAYS = 'MO,TU,WE,TH,FR';

/** The place, from 1, of the name that begins with this word of at least three letters. */
const placeIn = (names: string[], word = ''): number =>
  word.length < 3 ? 0 : names.findIndex((name) => name.startsWith(word)) + 1;

function weekdayCodes(word: string): string | undefined {
  if (/^(week|work ?|working |business )days?$/.test(word)) return WORKDAYS;
  if (/^weekends?$/.test(word)) return 'SA,SU';
  return WEEKDAYS[placeIn(WEEKDAYS, word.replace(/s$/, '')) - 1]?.slice(0, 2).toUpperCase();
}

/** 15 for "15th", 2 for "second", -1 for "last" and 0 for any other word. */
function ordinalOf(word = ''): number {
  if (word === 'last') return -1;
  return ORDINALS.indexOf(word) + 1 || Number(/^(\d\d?)(st|nd|rd|th)?$/.exec(word)?.[1] ?? 0);
}

/** The days that "monday and friday", "the 1st and 15th", "last friday" or "6 may" name. */
function daysRule(text: string): Rule | undefined {
  const items = text.replace(/\bthe /g, '').split(/ ?, ?(?:and )?| and | & /);
  const codes = items.map(weekdayCodes);
  if (codes.every(Boolean)) return { FREQ: 'WEEKLY', BYDAY: codes.join() };
  const days = items.map((item) => ordinalOf(item.replace(/ day$/, '')));
  // SKIP moves the 31st to the last day of a shorter month.
  const lastIfShort = { RSCALE: 'GREGORIAN', SKIP: 'BACKWARD' };
  if (days.every(Boolean))
    return { FREQ: 'MONTHLY', BYMONTHDAY: days.join(), ...(days.some((day) => day > 28) && lastIfShort) };

  const [, first, second = ''] = (items.length === 1 && /^(\S+) (?:of )?(.+)$/.exec(items[0]!)) || [];
  const [place, weekdays] = [ordinalOf(first), weekdayCodes(second)];
  if (place && place <= 5 && weekdays) return { FREQ: 'MONTHLY', BYDAY: weekdays, BYSETPOS: String(place) };
  const [month, day] = place ? [placeIn(MONTHS, second), place] : [placeIn(MONTHS, first), ordinalOf(second)];
  if (!month || !day) return undefined;
  return {
    FREQ: 'YEARLY',
    BYMONTH: String(month),
    BYMONTHDAY: String(day),
    ...(month === 2 && day === 29 && lastIfShort),
  };
}

/** The rule of what follows "every". */
function ruleOf(text: string): Rule | undefined {
  const [, amount, unit, on] =
    new RegExp(
      `^(?:(\\d+|other|${NUMBERS.join('|')}) )?(${Object.keys(UNITS).join('|')})s?(?: on (.+))?$`,
    ).exec(text) ?? [];
  if (!unit) {
    const [, other, days = ''] = /^(other )?(.*?)(?: of (?:the|each|every) month)?$/.exec(text)!;
    const rule = daysRule(days);
    return rule && other ? { ...rule, INTERVAL: '2' } : rule;
  }
  const [FREQ, length] = UNITS[unit]!;
  const times = amount === 'other' ? 2 : NUMBERS.indexOf(amount ?? 'one') + 1 || Number(amount);
  const days = on ? daysRule(on) : { FREQ };
  return days?.FREQ === FREQ ? { ...days, INTERVAL: String(times * length) } : undefined;
}

function timeRule(time: string, calendar: Calendar): Rule | undefined {
  // On a fixed day, so that a time which today's clock change skips stays as it was said.
  const { text, order } = dueInWords(`2001-01-10 at ${time}`, calendar);
  const { hour, minute } = calendar.local(order);
  return isDate(text) ? undefined : { BYHOUR: String(hour), BYMINUTE: String(minute), BYSECOND: '0' };
}

/** Reads "every weekday at 9am", "monthly until 6 May" or "every 2 weeks after completion". */
export function patternOfWords(given: string, calendar: Calendar): Pattern {
  let text = given.replace(/\s+/g, ' ');
  let rest = text.toLowerCase();
  const take = (clause: RegExp): string | undefined => {
    const match = clause.exec(rest);
    rest = rest.replace(clause, '');
    return match ? (match[1] ?? '') : undefined;
  };
  const count = take(/,? (?:for )?(\d+) times\b/);
  // Todoist writes "every!" and "after 3 days".
  const afterCompletion = [
    /,? (?:after|from) (?:completion|done|it is done)\b/,
    /(?<=^(?:every|ev))!/,
    /^after (?=\d)/,
  ]
    .map(take)
    .some((found) => found !== undefined);
  const [starting, until] = ['starting|from', 'until|ending'].map((lead) => {
    const date = take(
      new RegExp(`,? (?:${lead}) (?:on |from )?(.+?)(?=,? (?:starting|from|until|ending) |$)`),
    );
    if (date === undefined) return undefined;
    const read = (calendar.parseIso(date) ?? dueInWords(date, calendar)).text;
    // "Until friday" would say something else a week later.
    const at = text.toLowerCase().lastIndexOf(date);
    if (at >= 0 && isDate(read)) text = text.slice(0, at) + read + text.slice(at + date.length);
    return read;
  });
  const time = take(/ (?:at |@ ?|(?=\d\d?(?::\d\d| ?[ap]m)))(\d\d?(?:[:.]\d\d)? ?(?:[ap]m)?|noon|midnight)$/);
  const words = rest.replace(/^(?:every|each|ev) |^\w+/, (word) =>
    word.endsWith(' ') ? '' : Object.hasOwn(ADVERBS, word) ? ADVERBS[word]! : word,
  );
  // Without "every", "friday" or "6 may" is a date.
  const rule = (words !== rest || afterCompletion || /^[a-z]+days\b/.test(rest)) && ruleOf(words);
  if (!rule) throw noRecurrence(given, 'is not understood');
  const parts = { ...rule, ...(time && timeRule(time, calendar)), ...(count && { COUNT: count }) };
  const { COUNT, ...checked } = parseRule(formatRule(parts), given);
  return { text, rule: checked, starting, until, count: COUNT ? Number(COUNT) : undefined, afterCompletion };
}
