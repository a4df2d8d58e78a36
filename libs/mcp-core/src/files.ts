import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { systemCode } from './errors.js';

/** Decodes a text file as editors save it: UTF-8 or UTF-16, with any line ending. Lines end in `\n`. */
export function decodeText(bytes: Uint8Array): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, '\n');
}

/** The file's text, or undefined if there is no such file. */
export function readTextIfExists(file: string): string | undefined {
  try {
    return decodeText(fs.readFileSync(file));
  } catch (error) {
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Readers see the old content or the new, never a part. A symbolic link stays a link. */
export function writeFileAtomically(file: string, content: string | Uint8Array, mode = 0o600): void {
  const target = fs.existsSync(file) ? fs.realpathSync(file) : file;
  const draft = path.join(path.dirname(target), `.${randomBytes(6).toString('hex')}.tmp`);
  try {
    fs.writeFileSync(draft, content, { mode, flag: 'wx', flush: true });
    fs.renameSync(draft, target);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
