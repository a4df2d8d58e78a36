import fs from 'node:fs/promises';
import path from 'node:path';
import { systemCode } from '@quarterdeck/base';

const MOST_LINKS = 40;
const OWN_PROCESS = /^\/proc\/(?:thread-)?self$/;

async function linkTarget(file: string): Promise<string | undefined> {
  try {
    return await fs.readlink(file);
  } catch (error) {
    if (['EINVAL', 'ENOENT', 'ENOTDIR'].includes(systemCode(error) ?? '')) return undefined;
    throw error;
  }
}

/** Where the system would end up. Unlike `realpath`, it also answers for a file that is yet to be made. */
async function follow(absolute: string): Promise<string> {
  // Most paths have no link above their last name, which one call can tell.
  const parent = path.dirname(absolute);
  const isParentReal = (await fs.realpath(parent).catch(() => undefined)) === parent;
  const remaining = isParentReal ? [path.basename(absolute)] : absolute.split(path.sep);
  let current: string = isParentReal ? parent : path.sep;
  let links = 0;
  for (let part = remaining.shift(); part !== undefined; part = remaining.shift()) {
    const next = path.join(current, part);
    const target = await linkTarget(next);
    if (target === undefined) {
      current = next;
      continue;
    }
    if (OWN_PROCESS.test(next)) throw new Error('it leads elsewhere for the agent');
    if (++links > MOST_LINKS) throw new Error('too many links');
    if (path.isAbsolute(target)) current = path.sep;
    remaining.unshift(...target.split(path.sep));
  }
  return current;
}

/** Not tidied, as `link/..` is not where the link lies. */
export function joined(folder: string, file: string): string {
  return path.isAbsolute(file) ? file : `${folder}${path.sep}${file}`;
}

/**
 * The places that a path can mean, relative to the folder, or undefined if one may lie outside it.
 * `link/..` has two meanings, as some programs tidy a path before the system follows its links.
 */
export async function placesInside(folder: string, file: string): Promise<string[] | undefined> {
  // An agent may expand these itself.
  if (/^(~|[a-z][a-z+.-]*:\/)/i.test(file)) return undefined;
  const asWritten = joined(folder, file);
  try {
    const root = await follow(folder);
    const targets = await Promise.all([...new Set([asWritten, path.resolve(asWritten)])].map(follow));
    const places = targets.map((target) => path.relative(root, target));
    return places.some((place) => place.split(path.sep)[0] === '..') ? undefined : places;
  } catch {
    return undefined;
  }
}

/** The names under which a shell may know a folder that it has entered: with its links kept, or followed. */
export async function foldersAt(folder: string, file: string): Promise<string[]> {
  const asWritten = joined(folder, file);
  const tidied = path.resolve(asWritten);
  return [tidied, ...(await Promise.all([asWritten, tidied].map(follow)))];
}
