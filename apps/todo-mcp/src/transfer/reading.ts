import { AppError, countOf, type Redactor, withControlsVisible } from '@quarterdeck/base';
import type { Calendar } from '../dates/calendar.js';
import type { Incoming, Source } from '../store/import.js';
import { DateReader } from './date-reader.js';
import { Losses } from './losses.js';

/** @limit A file to import. A larger one is refused. */
export const MAX_BYTES = 256 * 2 ** 20;
/** @limit Todos in one import. More are refused. */
export const MAX_TODOS = 250_000;
export const MAX_PROBLEMS = 10;

/** A todo as it was read. */
export interface Arrival extends Incoming {
  /** Where it stands in the source, such as "line 3". */
  place: string;
  /** The kinds of what could not be carried over. They are told only if the todo is added. */
  losses: string[];
}

export type Contents = Source<Arrival>;

/** Refuses a file as a whole. */
export const unreadable = (cause: string, hint: string): AppError =>
  new AppError('conflict', `Nothing was imported: ${cause}.`, { hint });

export function refuseTooMany(count: number): void {
  if (count <= MAX_TODOS) return;
  throw new AppError('limit_exceeded', `Nothing was imported: the file has more than ${MAX_TODOS} todos.`, {
    hint: 'Split it, and import each part.',
  });
}

/** A user's text as a message shows it: short, on one line and without a secret. */
export const quoted = (text: string, redactor: Redactor): string =>
  `"${withControlsVisible(redactor.mask(text, { maxLength: 60 })).replace(/\s+/g, ' ')}"`;

/** What every reader works with, and where it leaves what it has to say. */
export class Reading {
  readonly dates: DateReader;
  readonly now: string;
  readonly losses = new Losses();
  private readonly problems: string[] = [];

  constructor(
    calendar: Calendar,
    private readonly redactor: Redactor,
    /** Goes on every task of another program, and tells it from one that says the same in another file. */
    readonly tag?: string,
  ) {
    this.dates = new DateReader(calendar);
    this.now = new Date(calendar.now).toISOString();
  }

  quote(text: string): string {
    return quoted(text, this.redactor);
  }

  /** Notes a loss that belongs to no todo, or to one that is being added. */
  lose(kind: string, place: string, text: string): void {
    this.losses.add(kind, () => `${place} ${this.quote(text)}`);
  }

  /** Notes a broken row. Reading goes on, so that one run names them all. */
  reject(place: string, problem: string): void {
    this.problems.push(`${place.replace(/^./, (letter) => letter.toUpperCase())}: ${problem}`);
  }

  refuseIfBroken(): void {
    if (this.problems.length === 0) return;
    const lines = [
      `Nothing was imported: the file has ${countOf(this.problems.length, 'fault')}.`,
      ...this.problems.slice(0, MAX_PROBLEMS),
    ];
    throw new AppError('conflict', lines.join('\n'), { hint: 'Correct the file, then import again.' });
  }
}
