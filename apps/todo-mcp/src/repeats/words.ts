import type { Calendar } from '../dates/calendar.js';
import { takeClauses } from './clauses.js';
import { daysRule, ordinalOf } from './days.js';
import { formatRule, noRecurrence, parseRule, type Pattern, type Rule } from './rule.js';

const NUMBERS = 'one two three four five six seven eight nine ten eleven twelve'.split(' ');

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
  weekly: 'week',
  biweekly: 'fortnight',
  fortnightly: 'fortnight',
  monthly: 'month',
  quarterly: 'quarter',
  yearly: 'year',
  annual: 'year',
  annually: 'year',
};

/** 3 for "3", "three" and "third", and 2 for "other". "Every first day" is no interval, and gives 0. */
function amountOf(word = 'one'): number {
  if (word === 'other') return 2;
  return ordinalOf(word) > 1 ? ordinalOf(word) : NUMBERS.indexOf(word) + 1 || Number(word) || 0;
}

/** The rule of what follows "every". */
function ruleOf(text: string, given: string): Rule | undefined {
  const [, amount, unit, on] =
    new RegExp(`^(?:(\\w+) )?(${Object.keys(UNITS).join('|')})s?(?: on (.+))?$`).exec(text) ?? [];
  if (unit && (amountOf(amount) || amount === '0')) {
    const [FREQ, length] = UNITS[unit]!;
    const days = on ? daysRule(on) : { FREQ };
    return days?.FREQ === FREQ ? { ...days, INTERVAL: String(amountOf(amount) * length) } : undefined;
  }
  const inMonth = text.replace(/ of (?:the|each|every) month$/, '');
  if (inMonth !== text) return [daysRule(inMonth)].find((rule) => rule?.FREQ === 'MONTHLY');
  const [, first = '', rest = ''] = /^(\S+) (.+)$/.exec(text) ?? [];
  const days = daysRule(rest);
  if (days?.FREQ !== 'WEEKLY' || !amountOf(first) || /^\d+[a-z]|^(third|fourth|fifth)$/.test(first))
    return daysRule(text);
  if (first === 'second')
    throw noRecurrence(given, `could be every other ${rest}, or every second ${rest} of the month`);
  // An RRULE cannot count in working days.
  return /(week|work|working|business) ?day/.test(rest)
    ? undefined
    : { ...days, INTERVAL: String(amountOf(first)) };
}

/** Reads "every weekday at 9am", "monthly until 6 May" or "every 2 weeks after completion". */
export function patternOfWords(given: string, calendar: Calendar): Pattern {
  const { rest, parts, ...clauses } = takeClauses(given, calendar);
  const { afterCompletion } = clauses;
  const words = rest
    .replace(/^bi-/, 'bi')
    .replace(/^(?:every|each|ev|once a|once every) |^\w+/, (word) =>
      word.endsWith(' ') ? '' : Object.hasOwn(ADVERBS, word) ? ADVERBS[word]! : word,
    );
  // Without "every", "friday" or "6 may" is a date.
  const repeats =
    words !== rest || afterCompletion || /^(on )?[a-z]+(day|end)s\b| of (each|every) /.test(rest);
  const rule = repeats && ruleOf(words.replace(/^on /, ''), given);
  if (!rule) throw noRecurrence(given, 'is not understood');
  if (afterCompletion && Number(rule.INTERVAL) > 1 && Object.keys(rule).length > 2)
    throw noRecurrence(given, 'cannot both count from completion and name its days');
  const { COUNT, ...checked } = parseRule(formatRule({ ...rule, ...parts }), given);
  return { ...clauses, rule: checked, count: COUNT ? Number(COUNT) : undefined };
}
