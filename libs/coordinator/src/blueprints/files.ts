import fs from 'node:fs';
import { AppError, decodeText, isAppError, messageOf, systemCode } from '@quarterdeck/base';
import { parseJsonc } from '@quarterdeck/base/jsonc';
import type * as z from 'zod';

/** A file that cannot be used. It disables the blueprints that need it, and no others. */
export class BrokenFile extends AppError {
  constructor(
    readonly path: string,
    readonly problem: string,
  ) {
    super('not_configured', `${path}: ${problem}`, { hint: 'Correct that file.' });
  }
}

function reading<T>(path: string, read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (isAppError(error) && error.reason === 'not_utf8')
      throw new BrokenFile(path, `It is not UTF-8 text. ${error.hint}`);
    const code = systemCode(error);
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    throw new BrokenFile(path, `It cannot be read (${code ?? messageOf(error)}).`);
  }
}

export function statOf(path: string): fs.Stats | undefined {
  return reading(path, () => fs.statSync(path, { throwIfNoEntry: false }));
}

/** The names in a folder, sorted, without hidden ones. */
export function namesIn(folder: string): string[] {
  return (reading(folder, () => fs.readdirSync(folder)) ?? []).filter((name) => !name.startsWith('.')).sort();
}

/** The file's trimmed text, or undefined if it is missing or blank. */
export function readText(file: string): string | undefined {
  const stats = statOf(file);
  if (!stats) return undefined;
  // Reading a pipe would block the whole coordinator.
  if (!stats.isFile()) throw new BrokenFile(file, 'It is not a regular file.');
  return reading(file, () => decodeText(fs.readFileSync(file), file).trimEnd()) || undefined;
}

/** The first bytes of a regular file, which may be a large binary. */
export function readBeginning(file: string): string {
  const read = (): string => {
    const descriptor = fs.openSync(file, 'r');
    try {
      const bytes = Buffer.alloc(512);
      return bytes.toString('utf8', 0, fs.readSync(descriptor, bytes));
    } finally {
      fs.closeSync(descriptor);
    }
  };
  return reading(file, read) ?? '';
}

/** The file's checked content, or undefined if it is missing or blank. */
export function readJson<Schema extends z.ZodType>(
  file: string,
  schema: Schema,
): z.output<Schema> | undefined {
  const text = readText(file);
  if (text === undefined) return undefined;
  const parsed = schema.safeParse(parse(file, text));
  if (parsed.success) return parsed.data;
  const causes = parsed.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${path.join('.')}: ${message}` : message,
  );
  throw new BrokenFile(file, causes.join('; '));
}

export function requireJson<Schema extends z.ZodType>(file: string, schema: Schema): z.output<Schema> {
  const content = readJson(file, schema);
  if (content === undefined) throw new BrokenFile(file, 'It is missing or empty.');
  return content;
}

function parse(file: string, text: string): unknown {
  try {
    return parseJsonc(text);
  } catch (error) {
    throw new BrokenFile(file, `It cannot be read: ${messageOf(error)}.`);
  }
}
