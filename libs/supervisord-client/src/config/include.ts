// The daemon expands `[include]` with Python's glob, one level deep.
import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '@quarterdeck/base';
import { expand, type IniValue } from './ini.js';

/** The absolute patterns of the `files` setting in `file`. */
export function includePatterns(files: IniValue, file: string, env: Environment): string[] {
  // Not normalised: after a linked folder, `..` leads to the parent of the link's target.
  return (expand(files, file, env).match(/\S+/g) ?? []).map((pattern) =>
    path.isAbsolute(pattern) ? pattern : `${path.dirname(path.resolve(file))}/${pattern}`,
  );
}

/** Whether one part of a pattern matches a name. No wildcard matches a leading dot. */
export function matchesName(name: string, part: string): boolean {
  if (name.startsWith('.') && !part.startsWith('.')) return false;
  const source = part.replace(/\*+|\[(!|(?!!))(.[^\]]*)\]|[$()+.?[\\\]^{|}]/gs, (text, not, set?: string) => {
    if (set) return `[${not ? '^' : ''}${set.replace(/[\\\]^[]/g, '\\$&')}]`;
    if (text.startsWith('*')) return '.*';
    return text === '?' ? '.' : `\\${text}`;
  });
  try {
    return new RegExp(`^${source}$`, 'su').test(name);
  } catch {
    // A range that runs backwards matches nothing.
    return false;
  }
}

/** The regular files that a pattern matches, in the order in which the daemon reads them. */
export function filesMatching(pattern: string): string[] {
  let found = ['/'];
  for (const part of pattern.split('/').filter(Boolean)) {
    found = found.flatMap((folder) => {
      try {
        if (part === '..') return path.dirname(fs.realpathSync(folder));
        const names = /[*?[]/.test(part)
          ? fs.readdirSync(folder).filter((name) => matchesName(name, part))
          : [part];
        return names.map((name) => path.join(folder, name));
      } catch {
        return [];
      }
    });
  }
  return found.filter((file) => fs.existsSync(file) && fs.statSync(file).isFile()).sort();
}
