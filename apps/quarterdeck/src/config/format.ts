import { AppError } from '@quarterdeck/base';
import type { Entry } from './clients.js';

/** A client's file as text. Lines end in `\n`. */
export interface Format {
  /** Throws `cannotEdit` with the line. */
  parse(text: string): unknown;
  print(value: Record<string, unknown>): string;
  /** Sets an entry's keys, and removes those that are undefined. All else stays as it was written. */
  edit(text: string, section: string, name: string, changes: Entry): string;
}

/** The error for a client's file whose content keeps us from editing it. The caller adds the file's name. */
export function cannotEdit(problem: string): AppError {
  return new AppError('conflict', problem, { hint: 'Repair it and run this again.', reason: 'cannot_edit' });
}
