import { AppError } from '@quarterdeck/base';

export class DatabaseUnavailable extends AppError {
  constructor(message: string, hint: string, cause?: unknown) {
    super('unavailable', message, { hint, cause });
  }
}

/** The database is down, full or locked. A `write` that fails so during its commit may have been stored. */
export function isDatabaseUnavailable(error: unknown): error is AppError {
  return error instanceof DatabaseUnavailable;
}

export function closedDatabase(): AppError {
  return new DatabaseUnavailable('The database is closed: the server is stopping.', 'Try again in a moment.');
}

export function duplicateRow(cause: unknown): AppError {
  return new AppError('conflict', 'That is stored already.', {
    hint: 'Read the current state, then try again.',
    cause,
  });
}
