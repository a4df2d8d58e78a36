import { type ReactNode, useSyncExternalStore } from 'react';
import { formatAge } from '../model/format.js';
import { createStore } from './store.js';

const clock = createStore(0);
setInterval(() => document.hidden || clock.set(Date.now()), 1000);

function relative(time: number, countsSeconds: boolean): string {
  const ms = Date.now() - time;
  if (Math.abs(ms) < 60_000 && !countsSeconds) return 'just now';
  return ms < -1000 ? `in ${formatAge(-ms)}` : `${formatAge(ms)} ago`;
}

/** "5 min ago", kept current, with the exact time as its tooltip. */
export function Ago({
  time,
  countsSeconds = false,
}: {
  time: string | number;
  countsSeconds?: boolean;
}): ReactNode {
  const date = new Date(time);
  const text = useSyncExternalStore(clock.subscribe, () => relative(date.getTime(), countsSeconds));
  if (Number.isNaN(date.getTime())) return null;
  return (
    <time dateTime={date.toISOString()} title={date.toLocaleString()}>
      {text}
    </time>
  );
}
