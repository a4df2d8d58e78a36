import fs from 'node:fs';
import {
  AppError,
  checkRegularFile,
  type DotenvEntry,
  formatDotenvEntry,
  isAppError,
  parseDotenv,
  readTextIfExists,
  systemCode,
} from '@quarterdeck/base';

export interface DotenvFile {
  text: string;
  entries: DotenvEntry[];
}

/** Undefined if there is no such file. */
export function readDotenvText(file: string): string | undefined {
  let text: string | undefined;
  try {
    text = readTextIfExists(file);
  } catch (error) {
    if (isAppError(error)) throw error;
    throw new AppError('not_configured', `${file} cannot be read (${systemCode(error)}).`, {
      hint: 'Check that it is a file that you may read.',
      cause: error,
    });
  }
  // UTF-16 without its byte order mark decodes as UTF-8, with a NUL beside each letter.
  if (text?.includes('\0'))
    throw new AppError('not_configured', `${file} is not UTF-8 text.`, { hint: 'Save it as UTF-8.' });
  return text;
}

/** The file that is to be replaced, empty if there is none yet. A named pipe is refused before it is read. */
export function readOutputFile(file: string): DotenvFile {
  try {
    if (fs.existsSync(file)) checkRegularFile(file);
  } catch (error) {
    if (!isAppError(error)) throw error;
    throw new AppError(error.code, error.message, {
      hint: 'Name a regular file with --out. A .env that 1Password Environments mounts needs no filling: set its values in 1Password.',
      reason: error.reason,
    });
  }
  const text = readDotenvText(file) ?? '';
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
