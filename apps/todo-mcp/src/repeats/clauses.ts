import { refuseAmbiguousHour } from '../dates/ambiguity.js';
import { Calendar, isDate } from '../dates/calendar.js';
import { namedDays } from '../dates/periods.js';
import { dueInWords } from '../dates/words.js';
import { noRecurrence, type Pattern, type Rule } from './rule.js';

const TIME =
  / (?:at |@ ?|(?=\d\d?(?::\d\d| ?[ap]m)|[a-z]))(\d\d?(?:[:.]\d\d)? ?(?:[ap]m)?|noon|midnight|morning|afternoon|evening)$/;
/** Todoist writes "every!" and "after 3 days". */
const AFTER_COMPLETION = [
  /,? (?:after|from) (?:completion|done|it is done)\b/,
  /(?<=^(?:every|ev))!/,
  /^after (?=\d)/,
];

function timeRule(time: string, given: string, calendar: Calendar): Rule {
  const [hour = 0, minute = 0] = (time.match(/\d+/g) ?? []).map(Number);
  if (hour > (/[ap]m/.test(time) ? 12 : 23) || minute > 59) throw noRecurrence(given, 'has no such time');
  if (!/[ap]m/.test(time)) refuseAmbiguousHour(time, hour, minute);
  // On a fixed day, so that a time which today's clock change skips stays as it was said.
  const clock = calendar.local(dueInWords(`2001-01-10 at ${time}`, calendar).order);
  return { BYHOUR: String(clock.hour), BYMINUTE: String(clock.minute), BYSECOND: '0' };
}

/** A date, or the first or last day of a period such as "next month". */
function readEnd(words: string, end: 0 | 1, calendar: Calendar): string {
  const day = namedDays(words, calendar.today)?.[end].toString();
  if (day) return day < calendar.today.toString() && end === 0 ? calendar.today.toString() : day;
  return dueInWords(words, calendar).text;
}

/** Takes off a recurrence in words what may be added to any rule. `rest` is what remains, and `parts` join its rule. */
export function takeClauses(
  given: string,
  calendar: Calendar,
): Omit<Pattern, 'rule' | 'count'> & { rest: string; parts: Rule } {
  let text = given.replace(/\s+/g, ' ');
  let rest = text.toLowerCase();
  const take = (clause: RegExp): string | undefined => {
    const match = clause.exec(rest);
    rest = rest.replace(clause, '');
    return match ? (match[1] ?? '') : undefined;
  };
  const count = take(/,? (?:for )?(\d+) times\b/);
  const afterCompletion = AFTER_COMPLETION.map(take).some((found) => found !== undefined);

  const [first, last] = ['starting|from', 'until|ending'].map((lead) =>
    take(new RegExp(`,? (?:${lead}) (?:on |from )?(.+?)(?=,? (?:starting|from|until|ending|at) |$)`)),
  );
  const starting = first && readEnd(first, 0, calendar);
  let until = last && readEnd(last, 1, calendar);
  // "Starting monday until friday" ends on the Friday after that Monday.
  if (starting && until && until < starting && !/to[dm]|yester/.test(last!))
    until = readEnd(last!, 1, new Calendar(calendar.zone, calendar.parseIso(starting)!.order));
  // "Until friday" would say something else a week later.
  for (const [words, date] of [
    [last, until],
    [first, starting],
  ]) {
    const at = words ? text.toLowerCase().lastIndexOf(words) : -1;
    if (at >= 0 && isDate(date!)) text = text.slice(0, at) + date! + text.slice(at + words!.length);
  }

  rest = rest
    .replace(/(?<=^every )(?=morning|afternoon|evening|night)/, 'day ')
    .replace(
      /(morning|afternoon|evening|night) at ((?:1[01]|[1-9])(?::\d\d)?) ?([ap]m)?$/,
      (_, part, hour, half) => `at ${hour}${half ?? (part === 'morning' ? 'am' : 'pm')}`,
    )
    .replace(/ night$/, ' evening');
  const time = take(TIME);
  const parts = { ...(time && timeRule(time, given, calendar)), ...(count && { COUNT: count }) };
  return { text, starting, until, afterCompletion, rest, parts };
}
