// A file's name need not be UTF-8, so it is kept "raw": one character for each byte.
import fs from 'node:fs';
import { listSome, systemCode } from '@quarterdeck/base';

/** @limit The `changed_files` of a worktree. The rest are counted. */
const MAX_LISTED_FILES = 1000;
const MAX_NAMED_FILES = 5;

export const shown = (raw: string): string => Buffer.from(raw, 'latin1').toString();

export const onDisk = (folder: string, raw: string): Buffer =>
  Buffer.concat([Buffer.from(`${folder}/`), Buffer.from(raw, 'latin1')]);

export const parentOf = (raw: string): string => raw.slice(0, Math.max(0, raw.lastIndexOf('/')));

/** Undefined if there is no such file. A link is not followed. */
export function statOf(folder: string, raw: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(onDisk(folder, raw), { throwIfNoEntry: false });
  } catch (error) {
    if (systemCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** False if a link or `..` is on the way to the file, as may be for a name from an index that an agent wrote. */
export function staysInside(folder: string, raw: string): boolean {
  const names = raw.split('/');
  if (names.some((name) => name === '..' || name === '')) return false;
  return names.slice(1).every((_, at) => statOf(folder, names.slice(0, at + 1).join('/'))?.isDirectory());
}

/** Changes whenever the file is written, and costs no reading of it. */
export function signatureOf(folder: string, raw: string): string {
  const stat = statOf(folder, raw);
  return stat ? [stat.size, stat.mtimeMs, stat.mode].join(':') : 'missing';
}

/** A sorted list without repeats, cut to a length that a report can carry. */
export function fileList(raws: string[]): string[] {
  const files = [...new Set(raws)].map(shown).sort();
  if (files.length <= MAX_LISTED_FILES) return files;
  return [...files.slice(0, MAX_LISTED_FILES), `(and ${files.length - MAX_LISTED_FILES} more)`];
}

/** @example '"a.txt", "b.txt" and 3 more' */
export function nameFiles(raws: string[], most = MAX_NAMED_FILES): string {
  const names = raws.map((raw) => JSON.stringify(shown(raw)));
  return listSome(names, most);
}
