import { parseJson } from '@quarterdeck/base';
import { FORMAT } from './json-format.js';
import { unreadable } from './reading.js';
import { DELIMITERS, findHeader } from './todoist-rows.js';
import { CSV_COLUMNS } from './write-csv.js';

export type Format = 'json' | 'taskwarrior' | 'todoist' | 'todotxt';

export const FORMATS_HINT =
  "Give todo-mcp's JSON export, the output of task export, Todoist's CSV or a todo.txt.";

const SAMPLE_LENGTH = 20_000;
/** Also where it is cut off, or follows a line of chatter. "[ ] Buy milk" is none. */
const JSON_START =
  /^\s*(\{\s*("|\}|$)|\[\s*([[{"]\s*["{[\]}\d]|\{|"|-?[\d.]+\s*,|$))|\n[ \t[]*\{\s*"\w+"\s*:/;
const OTHER_FORMATS: [RegExp, string][] = [
  [/^\s*<[?!a-z][^]*>/i, 'XML or HTML'],
  [/^\s*BEGIN:V/, 'an iCalendar or vCard file'],
  [/^(%PDF|\{\\rtf)/, 'a PDF or RTF document'],
  [/^\s*\[\w+:"/, "one of Taskwarrior's own data files"],
  [/^[ \t]*[-*] \[[ xX]\] /m, 'a Markdown checklist'],
  [/^\s*(---\n|[\w-]+:\n\s*- )/, 'YAML'],
];

const COLUMN_NAMES = [/^\p{Lu}[\p{L}_]*$/u, /^[\p{Ll}_]+$/u];

/** Prose has a space after a comma, and seldom one in nearly every line. */
function isTable(sample: string): boolean {
  const lines = sample
    .replace(/"[^"]*"|(?<= )\d+,\d{3}\b/g, 'text')
    .split('\n')
    .map((line) => line.trim())
    .filter(Boolean)
    .slice(0, 20);
  return DELIMITERS.some((delimiter) => {
    const rows = lines.map((line) =>
      /^(x|\([A-Z]\)|\d{4}-\d\d-\d\d) \D/.test(line) ? [] : line.split(delimiter),
    );
    const tight = rows.filter((cells) => cells.slice(1).some((cell) => !cell.startsWith(' ')));
    const [header = []] = rows;
    // "Name, Due" names columns, while "Milk, eggs" is a sentence.
    const hasNames =
      header.length > 1 && COLUMN_NAMES.some((style) => header.every((cell) => style.test(cell.trim())));
    if (rows.length === 1) return hasNames && tight.length === 1 && header.length > 2;
    return (
      tight.length > Math.max(1, rows.length / 2) ||
      (hasNames && rows.every(({ length }) => length === header.length))
    );
  });
}

/** Any text is a valid todo.txt, so everything that is plainly something else must be ruled out first. */
export function formatOf(text: string): Format {
  const sample = text.slice(0, SAMPLE_LENGTH);
  const firstLine = sample.split('\n', 1)[0]!;
  if (findHeader(sample) && !/^\s*[[{]/.test(sample)) return 'todoist';
  if (CSV_COLUMNS.every((name) => firstLine.split(/\W+/).includes(name)) && !firstLine.includes('{'))
    throw unreadable(
      "this is todo-mcp's CSV, which is for spreadsheets",
      'To move a list, use the JSON export.',
    );
  if (JSON_START.test(sample) || parseJson(sample) !== undefined)
    return new RegExp(`"format"\\s*:\\s*"${FORMAT}"`).test(text) ? 'json' : 'taskwarrior';
  const other =
    OTHER_FORMATS.find(([pattern]) => pattern.test(sample))?.[1] ??
    (isTable(sample) && "a CSV without Todoist's columns TYPE and CONTENT");
  if (other)
    throw unreadable(
      `the file looks like ${other}`,
      `${FORMATS_HINT} If it is a todo.txt, add --format todotxt.`,
    );
  return 'todotxt';
}
