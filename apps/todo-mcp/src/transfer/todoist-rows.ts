import { CsvError, parse } from 'csv-parse/sync';
import { MAX_TODOS, type Reading, refuseTooMany, unreadable } from './reading.js';

export const DELIMITERS = [',', ';', '\t', '|'];
/** A spreadsheet may have left a title or a "sep=;" above the header. */
const MAX_LINES_ABOVE = 20;

export interface TodoistRow {
  place: string;
  /** The cells that hold something, by their column's name in capitals. */
  cells: Map<string, string>;
}

const columnOf = (cell: string): string =>
  cell.replaceAll('"', '').trim().toUpperCase().replace(/[ -]/g, '_');

/** The line, from 0, that names the columns TYPE and CONTENT, and what stands between them. */
export function findHeader(text: string): { index: number; delimiter: string } | undefined {
  for (const [index, line] of text.split('\n', MAX_LINES_ABOVE).entries()) {
    const delimiter = DELIMITERS.find((mark) => {
      const names = line.split(mark, 100).map(columnOf);
      return names.includes('TYPE') && names.includes('CONTENT');
    });
    if (delimiter) return { index, delimiter };
  }
  return undefined;
}

function recordsIn(
  text: string,
  delimiter: string,
  linesAbove: number,
): { line: number; record: string[] }[] {
  const records: { line: number; record: string[] }[] = [];
  let line = linesAbove + 1;
  try {
    parse(text, {
      delimiter,
      relax_column_count: true,
      relax_quotes: true,
      ltrim: true,
      on_record(record: string[], { lines }) {
        if (record.some((cell) => cell.trim())) records.push({ line, record });
        if (records.length > MAX_TODOS) refuseTooMany(records.length - 1);
        line = linesAbove + lines + 1;
        return null;
      },
    });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    throw unreadable(
      `a quote in the row at line ${line} is not closed`,
      'Close it, or export the file again.',
    );
  }
  return records;
}

/** The rows below the header that hold anything. */
export function todoistRows(text: string, reading: Reading): TodoistRow[] {
  const { index, delimiter } = findHeader(text) ?? {};
  if (index === undefined || !delimiter)
    throw unreadable(
      "the file lacks Todoist's columns TYPE and CONTENT",
      'Export the project from Todoist as CSV.',
    );
  const above = text.split('\n', index);
  for (const [at, line] of above.entries())
    if (/[\p{L}\d]/u.test(line) && !/^"?sep=/.test(line))
      reading.lose('Line above the header, left out', `line ${at + 1}`, line);
  const start = above.reduce((length, line) => length + line.length + 1, 0);
  const [header, ...records] = recordsIn(text.slice(start), delimiter, index);
  const columns = header!.record.map(columnOf);
  return records.map(({ line, record }) => {
    const place = `line ${line}`;
    const extra = record.slice(columns.length).find((cell) => cell.trim());
    if (extra)
      reading.reject(
        place,
        `${reading.quote(extra)} stands beyond the last column. Put quotes around a text that holds "${delimiter}".`,
      );
    // A stray quote makes one cell of all the rows up to the next quote.
    if (record.some((cell) => cell.includes(`\ntask${delimiter}`)))
      reading.reject(place, 'a quote is not closed, and takes in the next task. Close it.');
    const cells = new Map<string, string>();
    for (const [at, name] of columns.entries()) {
      const cell = record[at]?.trim();
      if (cell) cells.set(name && columns.indexOf(name) === at ? name : `COLUMN ${at + 1}`, cell);
    }
    return { place, cells };
  });
}
