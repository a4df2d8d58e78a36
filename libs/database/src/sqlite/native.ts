import fs from 'node:fs';
import { createRequire } from 'node:module';
import { AppError, systemCode } from '@quarterdeck/base';
import type Sqlite from 'better-sqlite3';
import { buildHint, installHint, VERSION_12, VERSION_13 } from './repair.js';

/**
 * Each version kills the process on the other's Node, so neither is a fallback: 13 needs Node-API 10
 * (Node 22.14), and 12, compiled for Node 24.19 or later, aborts in garbage collection.
 */
export const sqlitePackageFor = (nodeApi = Number(process.versions.napi)): string =>
  nodeApi >= 10 ? VERSION_13 : VERSION_12;

/** better-sqlite3 is optional and native, so it may be absent, unbuilt, or built for another Node. */
export async function loadSqlite(
  load = (name: string): Promise<{ default: typeof Sqlite }> => import(name),
): Promise<typeof Sqlite> {
  const name = sqlitePackageFor();
  const { default: Connection } = await load(name).catch((cause: unknown) => {
    throw new AppError(
      'not_configured',
      `SQLite on Node ${process.version} needs the package ${name}, which is not installed.`,
      { hint: installHint(name), cause },
    );
  });
  try {
    // The native part loads only with the first connection.
    new Connection(':memory:').close();
    return Connection;
  } catch (cause) {
    throw new AppError('not_configured', `${name} is not built for Node ${process.version}.`, {
      hint: buildHint(name, createRequire(import.meta.url).resolve(name)),
      cause,
    });
  }
}

/** SQLite gives its journals the mode of the file. An existing one stays unopened: closing it would drop our locks. */
export function createPrivately(file: string): void {
  try {
    fs.writeFileSync(file, '', { flag: 'wx', mode: 0o600 });
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error;
  }
}
