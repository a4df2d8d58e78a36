import type { Log } from '@quarterdeck/supervisord-client';
import { type Clock, offsetBetween } from '../time/clock.js';
import { isoTime } from '../time/moment.js';
import type { Line } from './backwards.js';
import { timeOfLine } from './line-times.js';

/**
 * Threads write a little out of order, and a message may begin with an old date. So one old line ends nothing.
 * @limit Dated lines in a row from before `since`, after which reading a log stops.
 */
const OLD_LINES_TO_STOP = 50;

/** Picks the lines of one log that are not older than `since`. It must see every line, newest first. */
export class SinceFilter {
  /** The time of the newest line that has one. */
  private newestTime: number | undefined;
  private changedAt: number | undefined;
  private endsDated: boolean | undefined;
  private hasPassedDatedLine = false;
  private oldInARow = 0;
  private hasUntimed = false;
  private includesUntimed = false;
  private endsUndated = false;
  private isZoneAssumed = false;

  constructor(
    private readonly since: number,
    private readonly clock: Clock,
  ) {}

  /** Whether the last dated line seen is older than `since`. */
  get hasReachedOlder(): boolean {
    return this.oldInARow > 0;
  }

  /** Whether reading can stop. */
  get isPast(): boolean {
    return this.oldInARow >= OLD_LINES_TO_STOP;
  }

  /** Whether the file's own time proves that nothing has been written since. */
  rulesOut({ current }: Log): boolean {
    this.changedAt = current.identity && current.identity.modifiedAt / 1000;
    return this.changedAt !== undefined && this.changedAt < Math.floor(this.since);
  }

  /** Only a line that `isWanted`, as a match is, raises a doubt. */
  admits({ text, time, hasOwnTime }: Line, isWanted = true): boolean {
    this.endsDated ??= hasOwnTime === true;
    const matters = isWanted && text.trim() !== '';
    if (time === undefined) {
      this.hasUntimed = true;
      this.includesUntimed ||= matters && !this.hasReachedOlder;
      return !this.hasReachedOlder;
    }
    // A time in whole seconds may stand for any moment of that second.
    const isRecent = time >= this.since || time === Math.floor(this.since);
    this.newestTime ??= time;
    if (hasOwnTime) {
      this.hasPassedDatedLine = true;
      this.oldInARow = isRecent ? 0 : this.oldInARow + 1;
      this.isZoneAssumed ||= !this.clock.isKnown && timeOfLine(text, { toEpoch: () => 0 }) === 0;
    } else if (!isRecent && !this.hasPassedDatedLine && matters) this.endsUndated = true;
    return isRecent;
  }

  /** Each way in which the choice may be wrong. */
  doubts(): string[] {
    const { newestTime } = this;
    if (newestTime === undefined)
      return this.hasUntimed
        ? ['The lines have no times to go by, so since was not applied and they may be older.']
        : [];
    // The last line was written when the file last changed.
    const shift = this.endsDated && this.changedAt && offsetBetween(newestTime + 1, this.changedAt);
    return [
      !!shift &&
        `The times seem to be in another zone than the daemon's, ${shift / 3600} h off, so since may have chosen wrongly.`,
      this.includesUntimed && 'Some lines have no time to go by; they are included, and may be older.',
      this.endsUndated &&
        `The last lines have no times and follow one of ${isoTime(newestTime)}; they are left out, but may be newer. Leave out since to see them.`,
      this.isZoneAssumed &&
        "The times name no zone and the daemon's is unknown, so this server's is assumed.",
    ].filter((doubt) => typeof doubt === 'string');
  }
}
