export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

export function formatDuration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  if (ms < 1000) return `${Math.round(ms)} ms`;
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
  const hours = Math.floor(seconds / 3600);
  return hours < 48 ? `${hours} h ${Math.floor(seconds / 60) % 60} min` : `${Math.floor(hours / 24)} days`;
}

/** A date is read as local noon, since `Date` would take it for midnight in UTC, which is the day before in America. */
export function formatWhen(when: string, locale?: string): string {
  const isDate = when.length === 10;
  const date = new Date(isDate ? `${when}T12:00` : when);
  return date.toLocaleString(locale, {
    weekday: 'short',
    month: 'short',
    day: 'numeric',
    ...(date.getFullYear() !== new Date().getFullYear() && { year: 'numeric' }),
    ...(!isDate && { hour: 'numeric', minute: '2-digit' }),
  });
}

/** Only web addresses become links. */
export const webAddress = (url: string | undefined): string | undefined =>
  /^https?:\/\//i.test(url ?? '') ? url : undefined;

/** A length of time in its largest unit. */
export function formatAge(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  if (seconds < 60) return `${seconds} s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}

export const formatCost = (usd: number): string => (usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`);

export const plural = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;

/** Rewrites the instants in a server's sentence, which are in UTC, for the reader. */
export const withLocalTimes = (text: string, locale?: string): string =>
  text.replace(/\b\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) =>
    Number.isNaN(Date.parse(time)) ? time : formatWhen(time, locale),
  );
