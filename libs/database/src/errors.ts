import { ToolError } from '@quarterdeck/mcp-core';

export class DatabaseUnavailable extends ToolError {
  constructor(message: string, hint: string, cause?: unknown) {
    super('unavailable', message, { hint, cause });
  }
}

/** The database is down, full or locked. A `write` that fails so during its commit may have been stored. */
export function isDatabaseUnavailable(error: unknown): error is ToolError {
  return error instanceof DatabaseUnavailable;
}

export function closedDatabase(): ToolError {
  return new DatabaseUnavailable('The database is closed: the server is stopping.', 'Try again in a moment.');
}

export function duplicateRow(cause: unknown): ToolError {
  return new ToolError('conflict', 'That is stored already.', {
    hint: 'Read the current state, then try again.',
    cause,
  });
}
