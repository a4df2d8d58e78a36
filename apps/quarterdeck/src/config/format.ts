import type { Entry } from './clients.js';

/** A client's file as text. Lines end in `\n`. */
export interface Format {
  /** Throws an error whose message names the line. */
  parse(text: string): unknown;
  print(value: Record<string, unknown>): string;
  /** Sets an entry's keys, and removes those that are undefined. All else stays as it was written. */
  edit(text: string, section: string, name: string, changes: Entry): string;
}
