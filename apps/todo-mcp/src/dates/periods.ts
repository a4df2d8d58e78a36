import type { Temporal } from 'temporal-polyfill';
import { ALL_TIME, type Calendar, type Period } from './calendar.js';

const STEPS: Record<string, number> = { last: -1, this: 0, next: 1 };
const MONTHS_IN: Record<string, number> = { month: 1, quarter: 3, year: 12 };

/** The first and last day of "this week", "last month" and the like. A week runs from Monday to Sunday. */
export function namedDays(
  text: string,
  today: Temporal.PlainDate,
): [Temporal.PlainDate, Temporal.PlainDate] | undefined {
  const [, which = '', unit] =
    /^(last|this|next)[ _-]+(week|month|quarter|year)$/.exec(text.toLowerCase()) ?? [];
  if (!unit) return undefined;
  const months = MONTHS_IN[unit];
  const start = months
    ? today.with({ day: 1 }).subtract({ months: (today.month - 1) % months })
    : today.subtract({ days: today.dayOfWeek - 1 });
  const after = (steps: number): Temporal.PlainDate =>
    start.add(months ? { months: months * steps } : { weeks: steps });
  return [after(STEPS[which]!), after(STEPS[which]! + 1).subtract({ days: 1 })];
}

export const overduePeriod = ({ today, now }: Calendar): Period => ({
  ...ALL_TIME,
  lastDay: today.subtract({ days: 1 }).toString(),
  until: now,
});
