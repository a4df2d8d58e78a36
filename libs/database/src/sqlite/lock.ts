import type Sqlite from 'better-sqlite3';
import { explainSqlite, isBusy } from './errors.js';
import { createPrivately, loadSqlite } from './native.js';

export interface Lock {
  release(): void;
}

// A connection that is garbage-collected gives up its lock.
const held = new Set<Sqlite.Database>();

/**
 * Takes a lock that the kernel frees however the process ends, or gives undefined if it is taken.
 * Node has no flock, so it is an open transaction on an empty SQLite file. Never read or delete that file.
 */
export async function tryLock(file: string): Promise<Lock | undefined> {
  const Connection = await loadSqlite();
  let opened: Sqlite.Database | undefined;
  try {
    createPrivately(file);
    const connection = (opened = new Connection(file, { timeout: 0 }));
    // Not EXCLUSIVE: that also waits for readers, so two rivals could both lose.
    connection.exec('pragma journal_mode = memory; begin immediate');
    held.add(connection);
    return { release: () => void held.delete(connection.close()) };
  } catch (error) {
    opened?.close();
    if (isBusy(error)) return undefined;
    throw explainSqlite(error, file);
  }
}
