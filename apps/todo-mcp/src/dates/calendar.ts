import { attempt } from '@quarterdeck/base';
import { Temporal } from 'temporal-polyfill';

/** `text` is a date or an instant in UTC. `order` sorts both kinds: a date counts as the end of its day. */
export interface Due {
  text: string;
  order: number;
}

/** Dates from `firstDay` to `lastDay`, and instants from `from` up to but not including `until`. */
export interface Period {
  firstDay: string;
  lastDay: string;
  from: number;
  until: number;
}

export const isDate = (due: string): boolean => due.length === 10;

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

/** @example withSeparators('20270506T170000Z') // "2027-05-06T17:00:00Z" */
export const withSeparators = (basic: string): string =>
  basic.replace(/^(\d{4})(\d\d)(\d\d)(?=$|T)/i, '$1-$2-$3').replace(/(?<=T)(\d\d)(\d\d)(\d\d)/i, '$1:$2:$3');

export const WEEKDAYS = ['monday', 'tuesday', 'wednesday', 'thursday', 'friday', 'saturday', 'sunday'];

/** The years of four digits, which are all that can be stored. */
export const ALL_TIME: Period = {
  firstDay: '0000-01-01',
  lastDay: '9999-12-31',
  from: Date.parse('0000-01-01'),
  until: Date.parse('9999-12-31T23:59:59.999Z'),
};

/** Days as one user lives them, which are 23 or 25 hours long when the clocks change. */
export class Calendar {
  readonly today: Temporal.PlainDate;

  constructor(
    readonly zone: string,
    readonly now = Date.now(),
  ) {
    this.today = this.local(now).toPlainDate();
  }

  /** Undefined unless the text is a date or a time in ISO 8601. */
  parseIso(text: string): Due | undefined {
    const date = dateOf(text);
    if (date) return this.dueOn(date);
    const instant = instantOf(text, this.zone);
    return instant === undefined ? undefined : this.dueAt(instant);
  }

  dueOn(date: Temporal.PlainDate): Due {
    return { text: date.toString(), order: this.startOf(date.add({ days: 1 })) - 1 };
  }

  /** A wall-clock time that the clocks skip moves forward, and one that comes twice means the first. */
  dueAt(time: number | Temporal.PlainDateTime): Due {
    const order = typeof time === 'number' ? time : time.toZonedDateTime(this.zone).epochMilliseconds;
    return { text: new Date(order).toISOString(), order };
  }

  days(first: Temporal.PlainDate, last = first): Period {
    return {
      firstDay: first.toString(),
      lastDay: last.toString(),
      from: this.startOf(first),
      until: this.startOf(last.add({ days: 1 })),
    };
  }

  /** The day on which a due date or time falls. */
  dayOf(due: string): Temporal.PlainDate {
    return isDate(due) ? Temporal.PlainDate.from(due) : this.local(Date.parse(due)).toPlainDate();
  }

  isPast(due: string): boolean {
    return isDate(due) ? due < this.today.toString() : Date.parse(due) < this.now;
  }

  wallClock(instant: string): string {
    return this.local(Date.parse(instant)).toString({ smallestUnit: 'minute', timeZoneName: 'never' });
  }

  /** @example describe('2031-02-07T16:00:00.000Z') // "Friday 2031-02-07 17:00" */
  describe(due: string): string {
    const day = this.dayOf(due);
    const weekday = WEEKDAYS[day.dayOfWeek - 1]!.replace(/^./, (letter) => letter.toUpperCase());
    return `${weekday} ${day.toString()}${isDate(due) ? '' : ` ${this.wallClock(due).slice(11, 16)}`}`;
  }

  local(ms: number): Temporal.ZonedDateTime {
    return Temporal.Instant.fromEpochMilliseconds(ms).toZonedDateTimeISO(this.zone);
  }

  private startOf(date: Temporal.PlainDate): number {
    return date.toZonedDateTime(this.zone).epochMilliseconds;
  }
}
