import * as z from 'zod';
import { isoTime } from '../time/moment.js';

/** Each `kind` of an event, and what it means. */
export const EVENT_KINDS = {
  started: 'The daemon started the process.',
  exited: 'It ended by itself, with `exit_status` or `signal`. `expected` is false for a crash.',
  stopped: 'It ended on request.',
  killed: 'It ignored its stop signal and got SIGKILL.',
  gave_up: 'It became FATAL.',
  spawn_failed: 'The daemon could not start it, and `detail` says why.',
  config_changed: 'A change by a server with this home folder, or the latest edit of a local config file.',
  daemon_started: 'The daemon itself started.',
  daemon_stopping: 'The daemon itself was told to stop.',
};

export const TimelineEvent = z.object({
  time: z.string(),
  host: z.string().optional(),
  name: z.string(),
  kind: z.enum(Object.keys(EVENT_KINDS) as (keyof typeof EVENT_KINDS)[]),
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
