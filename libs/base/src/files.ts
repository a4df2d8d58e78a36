import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { AppError, systemCode, toAppError } from './errors.js';

/** Decodes UTF-8, or UTF-16 with its byte order mark, and refuses anything else. Lines end in `\n`. */
export function decodeText(bytes: Uint8Array, file: string): string {
  const mark = Buffer.from(bytes.subarray(0, 2)).toString('hex');
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes).replace(/\r\n?/g, '\n');
  } catch (cause) {
    throw new AppError('not_configured', `${file} is not ${encoding.toUpperCase()} text.`, {
      hint: 'Save it as UTF-8.',
      reason: 'not_utf8',
      cause,
    });
  }
}

/** The file's text, or undefined if there is no such file. */
export function readTextIfExists(file: string): string | undefined {
  try {
    return decodeText(fs.readFileSync(file), file);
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

/** Makes a folder and those above it. Node's own `recursive` reports a full or read-only disk as ENOENT. */
export function makeFolder(folder: string, mode?: number): void {
  const parent = path.dirname(folder);
  if (parent !== folder && !fs.existsSync(parent)) makeFolder(parent, mode);
  try {
    fs.mkdirSync(folder, { mode });
  } catch (error) {
    if (!fs.existsSync(folder) || !fs.statSync(folder).isDirectory()) throw error;
  }
}

/** The home folder is made at first use, so until then the nearest folder above it must be writable. */
export function checkHomeWritable(home: string): void {
  let nearest = home;
  while (!fs.existsSync(nearest) && nearest !== path.dirname(nearest)) nearest = path.dirname(nearest);
  try {
    // The closing separator makes a plain file fail too.
    fs.accessSync(nearest + path.sep, fs.constants.W_OK | fs.constants.X_OK);
  } catch (cause) {
    throw new AppError('not_configured', `${home} cannot be written (${systemCode(cause)}).`, {
      hint: 'Set QUARTERDECK_HOME to a folder that you may write.',
      cause,
    });
  }
  const { blocks, bfree, bavail } = fs.statfsSync(nearest);
  // Root may use the reserved blocks too. A file system without a size reports no blocks at all.
  if (blocks > 0 && (process.getuid?.() === 0 ? bfree : bavail) === 0)
    throw toAppError({ code: 'ENOSPC' }, home)!;
}

/** Refuses a named pipe, a device or a folder: reading one may block, and a rename would destroy it. */
export function checkRegularFile(file: string): void {
  const found = fs.statSync(file, { throwIfNoEntry: false });
  if (!found || found.isFile()) return;
  const kind = found.isFIFO() ? 'a named pipe' : found.isDirectory() ? 'a folder' : 'a device or socket';
  throw new AppError('conflict', `${file} is ${kind}, so it was left as it is.`, {
    hint: 'Name a regular file instead.',
    reason: 'not_a_file',
  });
}

/** Readers see the old content or the new, never a part. A symbolic link stays a link. */
export function writeFileAtomically(file: string, content: string | Uint8Array, mode = 0o600): void {
  const target = writeTargetOf(file);
  checkRegularFile(target);
  const draft = path.join(path.dirname(target), `.${randomBytes(6).toString('hex')}.tmp`);
  try {
    fs.writeFileSync(draft, content, { mode, flag: 'wx', flush: true });
    fs.renameSync(draft, target);
  } catch (error) {
    throw toAppError(error, file) ?? error;
  } finally {
    if (fs.existsSync(draft)) fs.rmSync(draft, { force: true });
  }
}
