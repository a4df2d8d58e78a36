import { AppError, type AppErrorOptions } from '@quarterdeck/base';

export class DatabaseUnavailable extends AppError {
  constructor(message: string, options: AppErrorOptions) {
    super('unavailable', message, { reason: 'database_unavailable', ...options });
  }
}

/**
 * The database is down, locked, full or read-only. The reason is `database_unavailable` where waiting may
 * help, and `database_unwritable` where someone must act. A `write` that fails so during its commit may
 * have been stored.
 */
export function isDatabaseUnavailable(error: unknown): error is AppError {
  return error instanceof DatabaseUnavailable;
}

export function closedDatabase(): AppError {
  return new DatabaseUnavailable('The database is closed: the server is stopping.', {
    hint: 'Try again in a moment.',
  });
}

export function unwritableDatabase(message: string, hint: string, cause: unknown): AppError {
  return new DatabaseUnavailable(message, { hint, reason: 'database_unwritable', cause });
}

export function duplicateRow(cause: unknown): AppError {
  return new AppError('conflict', 'That is stored already.', {
    hint: 'Read the current state, then try again.',
    reason: 'duplicate_row',
    cause,
  });
}
