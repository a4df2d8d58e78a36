// What we remember of daemons, in the home folder. It may hold secrets, so only the owner may read it.
import fs from 'node:fs';
import path from 'node:path';
import { ensureHome, writeFileAtomically } from '@quarterdeck/base';
import type * as z from 'zod';
import { hashOf } from './files.js';

/** `key` is a daemon's address or the path of its supervisord.conf. */
export const folderFor = (home: string, key: string): string => path.join(home, 'supervisord', hashOf(key));

/** Undefined for a file that is missing or damaged. */
export function readRecord<T>(file: string, schema: z.ZodType<T>): T | undefined {
  try {
    return schema.parse(JSON.parse(fs.readFileSync(file, 'utf8')));
  } catch {
    return undefined;
  }
}

export function writeRecord(file: string, value: unknown): void {
  ensureHome(path.dirname(file));
  writeFileAtomically(file, `${JSON.stringify(value)}\n`);
}
