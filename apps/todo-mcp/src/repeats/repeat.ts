import { timeZoneNamed } from '@quarterdeck/base';
import * as z from 'zod';

/** How a todo repeats, as it is stored and exported. */
export const Repeat = z.object({
  /** What the user wrote, which is the todo's `recurrence`. */
  text: z.string().min(1).max(250),
  /** An RRULE without COUNT and UNTIL. */
  rule: z.string().max(1000),
  /** The date or wall-clock time that the rule counts from. It brings back the 31st after February. */
  start: z.union([z.iso.date(), z.iso.datetime({ local: true })]),
  /** The zone whose clocks a time of day follows. */
  zone: z.string().refine((name) => timeZoneNamed(name) !== undefined, 'must be a time zone'),
  /** The last date, or instant in UTC, that a todo may be due. */
  until: z.union([z.iso.date(), z.iso.datetime()]).optional(),
  /** How many more todos may follow this one. */
  left: z.int().min(0).max(1000).optional(),
  after_completion: z.literal(true).optional(),
});
export type Repeat = z.output<typeof Repeat>;
