import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { systemCode, ToolError } from './errors.js';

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

/** Where a write to the file lands, also through a link whose target is yet to be made. */
export function writeTargetOf(file: string): string {
  try {
    return fs.realpathSync(file);
  } catch (error) {
    if (systemCode(error) !== 'ENOENT') throw error;
  }
  if (!fs.lstatSync(file, { throwIfNoEntry: false })?.isSymbolicLink()) return file;
  return writeTargetOf(path.resolve(fs.realpathSync(path.dirname(file)), fs.readlinkSync(file)));
}

/** The home folder is made at first use, so until then the nearest folder above it must be writable. */
export function checkHomeWritable(home: string): void {
  let nearest = home;
  while (!fs.existsSync(nearest) && nearest !== path.dirname(nearest)) nearest = path.dirname(nearest);
  try {
    // The closing separator makes a plain file fail too.
    fs.accessSync(nearest + path.sep, fs.constants.W_OK | fs.constants.X_OK);
  } catch (cause) {
    throw new ToolError('not_configured', `${home} cannot be written (${systemCode(cause)}).`, {
      hint: 'Set QUARTERDECK_HOME to a folder that you may write.',
      cause,
    });
  }
}

/** Readers see the old content or the new, never a part. A symbolic link stays a link. */
export function writeFileAtomically(file: string, content: string | Uint8Array, mode = 0o600): void {
  const target = writeTargetOf(file);
  const draft = path.join(path.dirname(target), `.${randomBytes(6).toString('hex')}.tmp`);
  try {
    fs.writeFileSync(draft, content, { mode, flag: 'wx', flush: true });
    fs.renameSync(draft, target);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
