import type { Temporal } from 'temporal-polyfill';
import { ALL_TIME, type Calendar, type Period } from './calendar.js';

const STEPS: Record<string, number> = { last: -1, this: 0, next: 1 };

/** The first and last day of "this week", "last month" and the like. A week runs from Monday to Sunday. */
export function namedDays(
  text: string,
  today: Temporal.PlainDate,
): [Temporal.PlainDate, Temporal.PlainDate] | undefined {
  const [, which = '', unit] = /^(last|this|next)[ _-]+(week|month|year)$/.exec(text.toLowerCase()) ?? [];
  if (!unit) return undefined;
  const position = { week: today.dayOfWeek, month: today.day, year: today.dayOfYear }[unit]!;
  const first = today.subtract({ days: position - 1 }).add({ [`${unit}s`]: STEPS[which] });
  return [first, first.add({ [`${unit}s`]: 1 }).subtract({ days: 1 })];
}

export const overduePeriod = ({ today, now }: Calendar): Period => ({
  ...ALL_TIME,
  lastDay: today.subtract({ days: 1 }).toString(),
  until: now,
});
