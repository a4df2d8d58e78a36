import fs from 'node:fs';
import type { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { AppError, decodeText } from '@quarterdeck/base';
import { FORMATS_HINT } from './detect.js';
import { MAX_BYTES, unreadable } from './reading.js';

const SQLITE_MARK = 'SQLite format 3\0';

const statOf = (file: string): fs.Stats | undefined => (fs.existsSync(file) ? fs.statSync(file) : undefined);

/** Whether this is a database's address or a SQLite file. A pipe is left unread. */
export async function isDatabase(source: string): Promise<boolean> {
  if (source.includes('://')) return true;
  if (source === '-' || !statOf(source)?.isFile()) return false;
  const start = await buffer(fs.createReadStream(source, { end: SQLITE_MARK.length - 1 }));
  return start.toString() === SQLITE_MARK;
}

function refuseTooLarge(bytes: number): void {
  if (bytes <= MAX_BYTES) return;
  throw new AppError('limit_exceeded', `Nothing was imported: the file is over ${MAX_BYTES / 2 ** 20} MiB.`, {
    hint: 'Split it, and import each part.',
  });
}

function openFile(file: string): Readable {
  const found = statOf(file);
  if (!found || found.isDirectory())
    throw new AppError(
      'not_found',
      `Nothing was imported: ${file} ${found ? 'is a folder' : 'does not exist'}.`,
      {
        hint: 'Give a file to import, an address such as postgres://user@host/database, or the path of a SQLite file.',
      },
    );
  refuseTooLarge(found.size);
  return fs.createReadStream(file);
}

/** The text of a file, or for "-" of standard input. */
export async function readInput(file: string, stdin: Readable): Promise<string> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of (file === '-' ? stdin : openFile(file)) as AsyncIterable<Buffer>) {
    refuseTooLarge((size += chunk.length));
    chunks.push(chunk);
  }
  const text = decodeText(Buffer.concat(chunks), file === '-' ? 'The input' : file);
  if (text.includes('\0')) throw unreadable('the file is binary, not text', FORMATS_HINT);
  if (!text.trim()) throw unreadable('the file is empty', 'Check that the program which wrote it succeeded.');
  return text;
}
