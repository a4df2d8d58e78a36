import { AppError } from '@quarterdeck/base';
import { type Calendar, withSeparators } from '../dates/calendar.js';

/** The parts of an RRULE by name, such as `{ FREQ: 'WEEKLY', BYDAY: 'MO,TH' }`. */
export type Rule = Record<string, string>;

/** What a recurrence says, before it is tied to a todo's due date. */
export interface Pattern {
  text: string;
  rule: Rule;
  starting?: string;
  until?: string;
  count?: number;
  afterCompletion?: boolean;
}

const DAY = '(MO|TU|WE|TH|FR|SA|SU)';
const listOf = (isItem: (item: string) => boolean) => (value: string) => value.split(',').every(isItem);
const between = (least: number, most: number) => (item: string) =>
  /^\d+$/.test(item) && Number(item) >= least && Number(item) <= most;
const signed = (most: number) => (item: string) => between(1, most)(item.replace(/^[+-]/, ''));
const matching = (pattern: string) => (item: string) => new RegExp(`^(${pattern})$`).test(item);

/** The library drops an unknown part or a value out of range in silence, which would change the rule. */
const PARTS: Record<string, (value: string) => boolean> = {
  FREQ: matching('HOURLY|DAILY|WEEKLY|MONTHLY|YEARLY'),
  INTERVAL: between(1, 1000),
  COUNT: between(1, 1000),
  UNTIL: matching(String.raw`\d{8}(T\d{6}Z?)?`),
  BYSECOND: between(0, 59),
  BYMINUTE: listOf(between(0, 59)),
  BYHOUR: listOf(between(0, 23)),
  BYDAY: listOf(matching(String.raw`([+-]?([1-9]|[1-4]\d|5[0-3]))?${DAY}`)),
  BYMONTHDAY: listOf(signed(31)),
  BYYEARDAY: listOf(signed(366)),
  BYWEEKNO: listOf(signed(53)),
  BYMONTH: listOf(between(1, 12)),
  BYSETPOS: listOf(signed(366)),
  WKST: matching(DAY),
  RSCALE: matching('GREGORIAN'),
  SKIP: matching('OMIT|BACKWARD'),
};

export function noRecurrence(text: string, cause: string): AppError {
  return new AppError('invalid_input', `The recurrence "${text}" ${cause}.`, {
    hint: 'Write every day, every weekday, every 2 weeks on monday, every month on the 15th, every 3 days after completion, or an RRULE such as FREQ=WEEKLY;BYDAY=MO,TH.',
  });
}

export const formatRule = (rule: Rule): string =>
  Object.entries(rule)
    .map((part) => part.join('='))
    .join(';');

/** Splits an RRULE and checks each part. `text` is what an error quotes. */
export function parseRule(rrule: string, text = rrule): Rule {
  const rule: Rule = {};
  for (const part of rrule
    .toUpperCase()
    .replace(/^RRULE:|\s/g, '')
    .split(';')
    .filter(Boolean)) {
    const [, name = '', value = ''] = /^(\w+)=(.*)$/.exec(part) ?? [];
    if (/^DTSTART/.test(part)) throw noRecurrence(text, 'has a DTSTART, which the due date gives here');
    if (/^FREQ=(MINUTE|SECOND)LY/.test(part)) throw noRecurrence(text, 'repeats more often than hourly');
    if (name in rule || !PARTS[name]?.(value)) throw noRecurrence(text, `cannot have ${part}`);
    rule[name] = value;
  }
  if (!rule.FREQ) throw noRecurrence(text, 'has no FREQ');
  return rule;
}

export function patternOfRule(text: string, calendar: Calendar): Pattern {
  const { COUNT, UNTIL, ...rule } = parseRule(text);
  const until = UNTIL && calendar.parseIso(withSeparators(UNTIL))?.text;
  if (UNTIL && !until) throw noRecurrence(text, `cannot have UNTIL=${UNTIL}`);
  return { text, rule, until, count: COUNT ? Number(COUNT) : undefined };
}
