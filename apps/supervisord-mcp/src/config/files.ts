// One version of a daemon's config files, as bytes.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { type Environment, isAppError } from '@quarterdeck/base';
import {
  filesMatching,
  includePatterns,
  type IniSection,
  type IniValue,
  sectionsOf,
} from '@quarterdeck/supervisord-client';

export interface ConfigFile {
  path: string;
  content: Buffer;
  mode: number;
  uid: number;
  gid: number;
  /** What the path points to, if it is a symbolic link. */
  link?: string;
}

export interface ConfigFiles {
  main: string;
  /** Of `[include]`, absolute. */
  patterns: string[];
  /** In the order in which the daemon reads them. */
  files: ConfigFile[];
}

export const hashOf = (content: string | Buffer): string =>
  createHash('sha256').update(content).digest('hex').slice(0, 16);

/** The same for the same bytes under the same names. */
export function digestOf({ files }: ConfigFiles): string {
  const lines = files.map(({ path, link, content }) => JSON.stringify([path, link, hashOf(content)]));
  return hashOf(lines.sort().join());
}

/** Undefined for what is no readable, regular file. The daemon passes over those too. */
export function readFile(path: string): ConfigFile | undefined {
  try {
    const stats = fs.statSync(path);
    if (!stats.isFile()) return undefined;
    const { mode, uid, gid } = stats;
    return { path, content: fs.readFileSync(path), mode: mode & 0o7777, uid, gid, link: linkOf(path) };
  } catch {
    return undefined;
  }
}

export function linkOf(path: string): string | undefined {
  return fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ? fs.readlinkSync(path) : undefined;
}

export const sectionsIn = (file: ConfigFile | undefined): IniSection[] =>
  sectionsOf(file?.content.toString() ?? '');

/** The value that counts, which is the last. */
export function settingIn(files: ConfigFile[], section: string, key: string): IniValue | undefined {
  const named = files.flatMap(sectionsIn).filter(({ name }) => name === section);
  return named.findLast(({ values }) => values.has(key))?.values.get(key);
}

export function pathsOf({ main, patterns }: Pick<ConfigFiles, 'main' | 'patterns'>): string[] {
  return [...new Set([main, ...patterns.flatMap(filesMatching)])];
}

/** The files as they are now, however broken. `env` is the daemon's. */
export function readFiles(main: string, env: Environment): ConfigFiles {
  const first = readFile(main);
  const include = first && settingIn([first], 'include', 'files');
  let patterns: string[] = [];
  try {
    if (include) patterns = includePatterns(include, main, env);
  } catch (error) {
    if (!isAppError(error)) throw error;
  }
  const files = pathsOf({ main, patterns }).flatMap((path) => (path === main ? first : readFile(path)) ?? []);
  return { main, patterns, files };
}

/** Changes when one of the paths does, and reads none of them. */
export function stampOf(paths: string[]): string {
  const stamps = paths.map((path) => {
    const stats = fs.statSync(path, { throwIfNoEntry: false });
    return [path, stats?.ino, stats?.size, stats?.ctimeMs];
  });
  return hashOf(JSON.stringify(stamps));
}
