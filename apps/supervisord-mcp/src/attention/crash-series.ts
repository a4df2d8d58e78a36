// A crash loop passes through states that look well one by one, so it is judged by its events.
import { PAIR_SECONDS, RESPAWN_SECONDS, WINDOW_SECONDS } from '../diagnosis/flapping.js';
import { type History, isKill } from '../diagnosis/history.js';

/** Failures that follow each other with no recovery between them. */
export interface CrashSeries {
  /** Epoch seconds of the first. */
  since: number;
  /** It failed to start, or crashed again and again. One crash that a restart mends is not that. */
  isPersistent: boolean;
  /** A run that lasts this long ends the series. */
  recoverySeconds: number;
}

/** @limit The shortest run that takes a crash loop out of the inbox. */
export const MIN_RECOVERY_SECONDS = 10;
/** @limit A run that ends a crash loop, as a multiple of the loop's own runs. Ten minutes are always enough. */
const RECOVERY_FACTOR = 3;

type Event = History['events'][number];

const isLoop = (crashes: Event[]): boolean =>
  crashes.length > 2 ||
  (crashes.length === 2 && crashes[1]!.at - crashes[0]!.at <= PAIR_SECONDS && !crashes.every(isKill));

/** The series that a process's last end belongs to. Undefined after a stop, a clean exit, or a good start by hand. */
export function crashSeriesOf(events: Event[]): CrashSeries | undefined {
  let series: CrashSeries | undefined;
  let crashes: Event[] = [];
  let run: { at: number; hasComeUp: boolean } | undefined;
  let isStartedByHand = false;
  let failedStarts = 0;
  const endSeries = (): void => {
    [series, crashes, isStartedByHand] = [undefined, [], false];
  };
  for (const event of events) {
    const { kind, at, isCrash } = event;
    if (kind === 'spawned') {
      run = { at, hasComeUp: false };
      // The daemon waits a second longer after each failed start.
      isStartedByHand ||= at - (crashes.at(-1)?.at ?? at) > RESPAWN_SECONDS + failedStarts;
    } else if (kind === 'gave_up') isStartedByHand = true;
    else if (kind === 'success') {
      if (run) run.hasComeUp = true;
      if (isStartedByHand) endSeries();
    } else if (kind === 'stopped' || (kind === 'exited' && !isCrash)) endSeries();
    else if (kind === 'exited') {
      const lasted = run ? at - run.at : 0;
      if (lasted >= (series?.isPersistent ? series.recoverySeconds : WINDOW_SECONDS)) endSeries();
      const isFailedStart = run?.hasComeUp === false;
      failedStarts = isFailedStart ? failedStarts + 1 : 0;
      crashes = [...crashes.filter((crash) => at - crash.at < WINDOW_SECONDS).slice(-2), event];
      const isPersistent = series?.isPersistent === true || isFailedStart || isLoop(crashes);
      // The run before the first crash says nothing about the pace of the loop.
      const pace = series && !isFailedStart ? Math.min(RECOVERY_FACTOR * lasted, WINDOW_SECONDS) : 0;
      series = {
        since: series?.isPersistent ? series.since : isLoop(crashes) ? crashes[0]!.at : at,
        isPersistent,
        recoverySeconds: Math.max(series?.isPersistent ? series.recoverySeconds : MIN_RECOVERY_SECONDS, pace),
      };
    }
  }
  return series;
}
