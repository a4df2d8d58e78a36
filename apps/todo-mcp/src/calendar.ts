import { AppError, clip } from '@quarterdeck/base';
import { Temporal } from 'temporal-polyfill';

/** `text` is a date or an instant in UTC. `order` sorts both kinds: a date counts as the end of its day. */
export interface Due {
  text: string;
  order: number;
}

/** Dates from `firstDay` to `lastDay`, and instants from `from` up to but not including `until`. */
export interface DueRange {
  firstDay: string;
  lastDay: string;
  from: number;
  until: number;
}

export const isDate = (due: string): boolean => due.length === 10;

function attempt<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

const dateOf = (text: string): Temporal.PlainDate | undefined =>
  /^\d{4}-\d\d-\d\d$/.test(text) ? attempt(() => Temporal.PlainDate.from(text)) : undefined;

/** Epoch milliseconds of an ISO 8601 time. One with neither an offset nor a [zone] is read in `zone`. */
export function instantOf(text: string, zone: string): number | undefined {
  if (!/^\d{4}-\d\d-\d\d[T ]\d/i.test(text)) return undefined;
  const [time = '', named] = text.slice(10).split('[');
  const ms = attempt(() => {
    if (/z|[+-]\d/i.test(time)) return Temporal.Instant.from(text);
    return named
      ? Temporal.ZonedDateTime.from(text)
      : Temporal.PlainDateTime.from(text).toZonedDateTime(zone);
  })?.epochMilliseconds;
  // A year of other than four digits could be stored, but not read again.
  return ms !== undefined && /^\d{4}-/.test(new Date(ms).toISOString()) ? ms : undefined;
}

/** Days as one user lives them, which are 23 or 25 hours long when the clocks change. */
export class Calendar {
  readonly today: Temporal.PlainDate;

  constructor(
    private readonly zone: string,
    readonly now = Date.now(),
  ) {
    this.today = this.local(now).toPlainDate();
  }

  parseDue(text: string): Due {
    const date = dateOf(text);
    if (date) return { text, order: this.startOf(date.add({ days: 1 })) - 1 };
    const order = instantOf(text, this.zone);
    if (order !== undefined) return { text: new Date(order).toISOString(), order };
    throw new AppError('invalid_input', `"${clip(text, 60)}" is no date.`, {
      hint: `Write a date such as ${this.today.toString()}, or add a time: ${this.today.toString()}T17:00. Those are today.`,
    });
  }

  rangeOf(filter: string): DueRange {
    const { today } = this;
    const word = filter.toLowerCase().replace(/[ -](?=week)/, '_');
    if (word === 'overdue') {
      const lastDay = today.subtract({ days: 1 }).toString();
      return { firstDay: '0000-01-01', lastDay, from: Date.parse('0000-01-01'), until: this.now };
    }
    const monday = today.subtract({ days: today.dayOfWeek - 1 });
    const first = word === 'today' ? today : word === 'this_week' ? monday : dateOf(word);
    if (!first) {
      throw new AppError('invalid_input', `"${clip(filter, 60)}" is no due_date_filter.`, {
        hint: `Use today, this_week, overdue, or a date such as ${today.toString()}.`,
      });
    }
    const last = word === 'this_week' ? first.add({ days: 6 }) : first;
    return {
      firstDay: first.toString(),
      lastDay: last.toString(),
      from: this.startOf(first),
      until: this.startOf(last.add({ days: 1 })),
    };
  }

  isPast(due: string): boolean {
    return isDate(due) ? due < this.today.toString() : Date.parse(due) < this.now;
  }

  wallClock(instant: string): string {
    return this.local(Date.parse(instant)).toString({ smallestUnit: 'minute', timeZoneName: 'never' });
  }

  private local(ms: number): Temporal.ZonedDateTime {
    return Temporal.Instant.fromEpochMilliseconds(ms).toZonedDateTimeISO(this.zone);
  }

  private startOf(date: Temporal.PlainDate): number {
    return date.toZonedDateTime(this.zone).epochMilliseconds;
  }
}
