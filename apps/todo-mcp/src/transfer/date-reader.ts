import { isAppError, timeZoneNamed } from '@quarterdeck/base';
import { Calendar, type Due } from '../dates/calendar.js';
import { dueInWords } from '../dates/words.js';
import { type Occurrence, startSeries } from '../repeats/series.js';

const DAY_MS = 86_400_000;
/**
 * A date without a year is more likely this late than ten months ahead.
 * @limit Days by which an imported date without a year may have passed. An older one means the coming year.
 */
const OVERDUE_DAYS = 60;

/** Calls `read` once for a key. Text that it refuses gives undefined. */
function once<T>(cache: Map<string, T | undefined>, key: string, read: () => T | undefined): T | undefined {
  if (!cache.has(key)) {
    try {
      cache.set(key, read());
    } catch (error) {
      if (!isAppError(error, 'invalid_input')) throw error;
      cache.set(key, undefined);
    }
  }
  return cache.get(key);
}

/** Reads dates and recurrences, each text only once: the calendar is too slow for every row of a long file. */
export class DateReader {
  private readonly dues = new Map<string, Due | undefined>();
  private readonly dayStarts = new Map<string, string | undefined>();
  private readonly occurrences = new Map<string, Occurrence | undefined>();
  private readonly zones = new Map<string, DateReader | undefined>();

  constructor(readonly calendar: Calendar) {}

  iso(text: string): Due | undefined {
    return once(this.dues, `iso ${text}`, () => this.calendar.parseIso(text));
  }

  /** Undefined also for a date that could mean two days. A day of a month that has just passed is overdue. */
  words(text: string): Due | undefined {
    const read = (): Due => {
      const [ahead, back] = [dueInWords(text, this.calendar), dueInWords(text, this.calendar, 'back')];
      const isYearOpen = ahead.order - back.order > 360 * DAY_MS;
      return isYearOpen && this.calendar.now - back.order < OVERDUE_DAYS * DAY_MS ? back : ahead;
    };
    return this.iso(text) ?? once(this.dues, `words ${text}`, read);
  }

  /** The instant in UTC at which a date begins. */
  startOfDay(date: string): string | undefined {
    return once(this.dayStarts, date, () => this.calendar.parseIso(`${date}T00:00`)?.text);
  }

  /** An instant as a due time, or as a date if it is midnight or no more than `slack` ms from it. */
  dateOrTime(ms: number, slack = 0): Due {
    return once(this.dues, `${ms} ${slack}`, () => {
      const day = this.calendar
        .local(ms + slack)
        .toPlainDate()
        .toString();
      const isMidnight = Math.abs(Date.parse(this.startOfDay(day) ?? '') - ms) <= slack;
      return isMidnight ? this.iso(day) : this.calendar.dueAt(ms);
    })!;
  }

  series(text: string, due: Due | null): Occurrence | undefined {
    return once(this.occurrences, `${due?.text} ${text}`, () => startSeries(text, due, this.calendar));
  }

  inZone(name: string): DateReader | undefined {
    return once(this.zones, name, () => {
      const zone = timeZoneNamed(name);
      return zone === undefined ? undefined : new DateReader(new Calendar(zone, this.calendar.now));
    });
  }
}
