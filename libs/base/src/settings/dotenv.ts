import { AppError } from '../errors.js';

export interface DotenvEntry {
  name: string;
  value: string;
  /** The value as it was written, with its quotes and escapes. */
  written: string;
  /** Where the assignment stands in the text, without any comment after it. */
  start: number;
  end: number;
}

const BLANK_OR_COMMENT = /[^\S\n]*(?:#[^\n]*)?(?:\n|$)/y;
const INDENT = /[^\S\n]*/y;
const NAME = /(?:export[^\S\n]+)?([A-Za-z_][\w.-]*)[^\S\n]*=/y;
const NAME_WITH_VARIABLES = /(?:export[^\S\n]+)?((?!\d)(?:[\w.-]|\$(?:\{[^{}=\n]*\})?)+)[^\S\n]*=/y;
const QUOTED = /[^\S\n]*(?:'([^']*)'|`([^`]*)`|"((?:[^"\\]|\\[^])*)")/y;
const ESCAPED: Record<string, string> = { n: '\n', r: '\r', '"': '"', '\\': '\\' };

/**
 * Reads `.env` text whose lines end in `\n`. Unlike Node's reader it refuses a line that it does not
 * understand, rather than guess, and it has a spelling for every value. Errors never quote the line.
 * It expands nothing. With `isTemplate`, a name may hold variables, as in `${APP}_TOKEN`.
 */
export function parseDotenv(text: string, file: string, { isTemplate = false } = {}): DotenvEntry[] {
  const entries: DotenvEntry[] = [];
  let position = 0;
  const take = (pattern: RegExp): RegExpExecArray | null => {
    pattern.lastIndex = position;
    const match = pattern.exec(text);
    if (match) position = pattern.lastIndex;
    return match;
  };

  while (position < text.length) {
    if (take(BLANK_OR_COMMENT)) continue;
    take(INDENT);
    const start = position;
    const refuse = (problem: string, hint: string): AppError => {
      const line = text.slice(0, start).split('\n').length;
      return new AppError('not_configured', `${file}, line ${line}: ${problem}.`, { hint });
    };
    const name = take(isTemplate ? NAME_WITH_VARIABLES : NAME)?.[1];
    if (!name)
      throw refuse('expected NAME=value', 'Correct the line, or start it with # to make it a comment.');

    const valueStart = position;
    let value: string;
    const quoted = take(QUOTED);
    if (quoted) {
      value =
        quoted[1] ??
        quoted[2] ??
        (quoted[3] ?? '').replace(/\\([nr"\\])/g, (_, key: string) => ESCAPED[key]!);
    } else {
      const raw = (take(/[^\n]*/y)?.[0] ?? '').replace(/\s#[^]*/, '').trimEnd();
      position = valueStart + raw.length;
      value = raw.trim();
      if (/^['"`]/.test(value))
        throw refuse(`the quote around ${name} is never closed`, 'Add the closing quote.');
      if (/^[“”‘’„]/.test(value)) throw refuse(`${name} is in curly quotes`, `Use straight quotes: ' or ".`);
    }
    entries.push({ name, value, written: text.slice(valueStart, position).trim(), start, end: position });
    if (!take(BLANK_OR_COMMENT)) {
      throw refuse(`text follows the closing quote of ${name}`, 'Put the whole value in one pair of quotes.');
    }
  }
  return entries;
}

/** One assignment that `parseDotenv` reads back exactly, in the spelling that most other readers share. */
export function formatDotenvEntry(name: string, value: string): string {
  if (/^[\w@%+=:,./-]*$/.test(value)) return `${name}=${value}`;
  const quote = value.includes('\r') ? undefined : ["'", '`'].find((mark) => !value.includes(mark));
  if (quote) return `${name}=${quote}${value}${quote}`;
  return `${name}="${value.replace(/[\\"]/g, '\\$&').replace(/\n/g, '\\n').replace(/\r/g, '\\r')}"`;
}
