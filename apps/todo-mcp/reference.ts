import { isAppError } from '@quarterdeck/base';
import * as z from 'zod';
import { Calendar } from './src/dates/calendar.js';
import { dueInWords } from './src/dates/words.js';
import { nextInSeries, type Occurrence, startSeries } from './src/repeats/series.js';
import { ExportedTodo, FORMAT, VERSION } from './src/transfer/json-format.js';

const NOW = '2031-01-29T16:20:00Z';
const calendar = new Calendar('UTC', Date.parse(NOW));

const DATES = [
  ...['friday', 'next friday', '6 May', 'the 15th', '9am', 'tomorrow morning', 'tomorrow evening'],
  ...['in 2 hours', '3d', 'in 3 business days', 'a week from friday', 'next month', 'this week', 'eom'],
  ...['start of next quarter', '2031-02-07T17:00[Asia/Tokyo]', '13/04/2031', '03/04/2031', 'tomorrow at 5'],
];
const REPEATS = [
  ...[
    'daily',
    'every other week',
    'every month',
    'every 12 hours',
    'every weekday at 9am',
    'every mon and thu',
  ],
  ...['every month on the 15th', 'every last friday', 'every 6 May', 'every week starting 6 May'],
  ...['every week until 2031-02-10', 'every day for 2 times', 'FREQ=MONTHLY;BYMONTHDAY=31'],
];

function readingOf(text: string): string {
  try {
    return calendar.describe((calendar.parseIso(text) ?? dueInWords(text, calendar)).text);
  } catch (error) {
    if (!isAppError(error)) throw error;
    return `Refused: ${error.message}`;
  }
}

function firstDatesOf(text: string): string {
  const dates: string[] = [];
  let todo: Occurrence | undefined = startSeries(text, null, calendar);
  for (; todo?.due && dates.length < 3; todo = nextInSeries(todo, calendar))
    dates.push(calendar.describe(todo.due.text));
  return dates.join(', ');
}

export default [
  {
    file: 'todo-formats.md',
    title: "todo-mcp's dates and files",
    sections: [
      {
        heading: 'Dates',
        intro: `Examples, as they are read on ${calendar.describe(NOW)} in UTC.`,
        table: {
          headings: ['Written', 'Read as'],
          rows: DATES.map((text) => [`\`${text}\``, readingOf(text)]),
        },
      },
      {
        heading: 'Repeats',
        intro: 'Examples for a todo that is added then, without a due date.',
        table: {
          headings: ['Recurrence', 'First dates'],
          rows: REPEATS.map((text) => [`\`${text}\``, firstDatesOf(text)]),
        },
      },
      {
        heading: 'The JSON export',
        intro: `The file is \`{"format":"${FORMAT}","version":${VERSION},"todos":[…]}\`, and each todo has these fields.`,
        schema: z.toJSONSchema(ExportedTodo, { io: 'input' }),
      },
    ],
  },
];
