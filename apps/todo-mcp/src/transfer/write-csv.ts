import { OPERATOR } from '@quarterdeck/auth';
import { stringify } from 'csv-stringify/sync';
import { type Calendar, isDate } from '../dates/calendar.js';
import { batchesOf } from '../store/batches.js';
import { blockersOf, repeatOf, tagsOf } from '../store/rows.js';
import type { TodoRow } from '../store/schema.js';

export const CSV_COLUMNS = [
  'id',
  'title',
  'description',
  'due_date',
  'priority',
  'tags',
  'status',
  'deleted',
  'created_at',
  'updated_at',
  'completed_at',
  'recurrence',
  'parent_id',
  'blocked_by',
] as const;

const MONTH = '(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*';
/** What a spreadsheet would make a number, a date, a time, a truth value or an error of. */
const VALUES = [
  /^[(\p{Sc}\s]*[.,]?\d[\d\s.,:/%e+-]*(\p{Sc}|\)|[ap]m?)?$/iu,
  new RegExp(`^(?=.*\\d)[\\d\\s.,/-]*${MONTH}[\\d\\s.,:/-]*$`, 'i'),
  /^(true|false|#n\/a|#[\w/]+[!?])$/i,
];

/** The library guards formulas in the same way. */
const asText = (text: string | null): string | null =>
  text !== null && VALUES.some((value) => value.test(text)) ? `'${text}` : text;

function cellsOf(row: TodoRow, calendar: Calendar): Record<(typeof CSV_COLUMNS)[number] | 'owner', unknown> {
  const { due_date } = row;
  return {
    ...row,
    owner: asText(row.owner),
    title: asText(row.title),
    description: asText(row.description),
    due_date: due_date === null || isDate(due_date) ? due_date : calendar.wallClock(due_date),
    tags: asText(tagsOf(row).join(', ') || null),
    deleted: row.shelf === 'deleted' ? 'yes' : null,
    completed_at: row.completed_at || null,
    recurrence: repeatOf(row)?.text,
    blocked_by: blockersOf(row).join(', ') || null,
  };
}

export function* writeCsv(rows: TodoRow[], calendar: Calendar): Generator<string> {
  const columns = rows.some(({ owner }) => owner !== OPERATOR) ? [...CSV_COLUMNS, 'owner'] : CSV_COLUMNS;
  // Without a byte order mark, Excel reads UTF-8 in the system's old code page.
  yield stringify([columns], { bom: true, record_delimiter: 'windows' });
  for (const batch of batchesOf(rows))
    yield stringify(
      batch.map((row) => cellsOf(row, calendar)),
      { columns, escape_formulas: true, quoted_string: true, record_delimiter: 'windows' },
    );
}
