import { AppError, systemCode, toAppError } from '@quarterdeck/base';
import { DatabaseUnavailable, duplicateRow, unwritableDatabase } from '../errors.js';

export const isBusy = (error: unknown): boolean => systemCode(error)?.startsWith('SQLITE_BUSY') ?? false;

export function damagedFile(file: string, cause?: unknown): AppError {
  return new AppError('not_configured', `${file} is damaged, or is not a SQLite database.`, {
    hint: 'Stop the servers that use it, and move it away with any -wal and -shm files beside it. Then put a backup in its place, or start with an empty one.',
    cause,
  });
}

export function movedFile(file: string): AppError {
  return new AppError(
    'not_configured',
    `${file} was moved, replaced or deleted while in use. Nothing was stored.`,
    {
      hint: 'Restart every server that uses it. To keep its data, first put the same file back.',
      reason: 'database_unwritable',
    },
  );
}

/** Explains what a user can repair. A fault in our own SQL passes through. */
export function explainSqlite(cause: unknown, file: string): unknown {
  const code = systemCode(cause) ?? '';
  if (/^SQLITE_CONSTRAINT_(UNIQUE|PRIMARYKEY)/.test(code)) return duplicateRow(cause);
  if (isBusy(cause)) {
    const hint = 'Try again. If it lasts, end the program that has a transaction open on that file.';
    return new DatabaseUnavailable(`${file} is locked by another process.`, { hint, cause });
  }
  if (/^(SQLITE_FULL|ENOSPC)/.test(code)) {
    const hint = 'Free some space on that disk, then try again.';
    return unwritableDatabase(`${file} cannot be written: the disk is full (${code}).`, hint, cause);
  }
  if (code.startsWith('SQLITE_IOERR')) {
    const hint = 'Check that its disk is local, working and has free space, then try again.';
    return unwritableDatabase(
      `${file} cannot be written: the disk is full or failing (${code}).`,
      hint,
      cause,
    );
  }
  if (/^SQLITE_(NOTADB|CORRUPT)/.test(code)) return damagedFile(file, cause);
  if (/^(SQLITE_(CANTOPEN|READONLY|PERM)|ENOENT|ENOTDIR)/.test(code)) {
    return new AppError('not_configured', `${file} cannot be opened for writing (${code}).`, {
      hint: 'Check the permissions of the file and its folder, and that their disk is not read-only or full. Or set QUARTERDECK_HOME to another folder.',
      reason: 'database_unwritable',
      cause,
    });
  }
  return toAppError(cause, file) ?? cause;
}
