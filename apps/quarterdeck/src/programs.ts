import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '@quarterdeck/base';

/** Relative folders are passed over: they would lead into whatever repository we were started in. */
export function findOnPath(command: string, env: Environment, ...moreFolders: string[]): string | undefined {
  return [...(env.PATH ?? '').split(path.delimiter), ...moreFolders]
    .filter((folder) => path.isAbsolute(folder))
    .map((folder) => path.join(folder, command))
    .find((file) => fs.existsSync(file));
}
