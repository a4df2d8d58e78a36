import * as z from 'zod';
import { isoTime } from '../time/moment.js';

const KINDS = [
  'started',
  'exited',
  'stopped',
  'killed',
  'gave_up',
  'spawn_failed',
  'config_changed',
  'daemon_started',
  'daemon_stopping',
] as const;

export const TimelineEvent = z.object({
  time: z.string(),
  host: z.string().optional(),
  name: z.string(),
  kind: z.enum(KINDS),
  exit_status: z.int().nullable(),
  count: z.int(),
  signal: z.string().optional(),
  expected: z.boolean().optional(),
  last_time: z.string().optional(),
  processes: z.int().optional(),
  detail: z.string().optional(),
});
export type TimelineEvent = z.output<typeof TimelineEvent>;

/** An event or a series of like ones, with its times in epoch seconds. */
export interface Entry extends Omit<TimelineEvent, 'time' | 'last_time'> {
  first: number;
  last: number;
}

export function toTimelineEvent({ first, last, ...rest }: Entry): TimelineEvent {
  const [time, lastTime] = [isoTime(first), isoTime(last)];
  return { time, ...rest, last_time: lastTime === time ? undefined : lastTime };
}
