import {
  AppError,
  type DotenvEntry,
  formatDotenvEntry,
  parseDotenv,
  readTextIfExists,
  systemCode,
} from '@quarterdeck/base';

export interface DotenvFile {
  text: string;
  entries: DotenvEntry[];
}

/** Undefined if there is no such file. */
export function readDotenvFile(file: string): DotenvFile | undefined {
  let text: string | undefined;
  try {
    text = readTextIfExists(file);
  } catch (error) {
    throw new AppError('not_configured', `${file} cannot be read (${systemCode(error)}).`, {
      hint: 'Check that it is a file that you may read.',
      cause: error,
    });
  }
  if (text === undefined) return undefined;
  // Bytes that did not decode would be written back as something else.
  const damaged = text.split('\n').findIndex((line) => line.includes('\ufffd') || line.includes('\0'));
  if (damaged >= 0) {
    throw new AppError('not_configured', `${file}, line ${damaged + 1}: the text is not UTF-8.`, {
      hint: 'Save the file as UTF-8.',
    });
  }
  return { text, entries: parseDotenv(text, file) };
}

/** Each name's value, where the last of several assignments wins. */
export function valuesOf(entries: readonly DotenvEntry[]): Map<string, string> {
  return new Map(entries.map(({ name, value }) => [name, value]));
}

/** The file's text with these values set in place, new names at the end, and all else as it was. */
export function withValues({ text, entries }: DotenvFile, values: ReadonlyMap<string, string>): string {
  let result = '';
  let copied = 0;
  for (const { name, start, end } of entries) {
    const value = values.get(name);
    if (value === undefined) continue;
    const keyword = /^export\s+(?=[^\s=])/.exec(text.slice(start, end))?.[0] ?? '';
    // A comment that touched the old closing quote would become part of an unquoted value.
    const gap = text[end] === '#' ? ' ' : '';
    result += text.slice(copied, start) + keyword + formatDotenvEntry(name, value) + gap;
    copied = end;
  }
  result += text.slice(copied);
  if (result !== '' && !result.endsWith('\n')) result += '\n';

  const present = valuesOf(entries);
  for (const [name, value] of values) {
    if (!present.has(name)) result += `${formatDotenvEntry(name, value)}\n`;
  }
  return result;
}
