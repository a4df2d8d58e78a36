import type { Emit } from './transcript.js';

/** Pieces that arrive within this time go out as one. */
const JOIN_MS = 25;
/** An event that repeats the text goes out at once if its piece is this share of the text… */
const GROWTH = 1 / 16;
/** …and otherwise so late that the repeats stay within this rate. */
const REPEATED_CHARS_PER_MS = 20;

/**
 * Joins the small pieces of an answer for one client. `accumulated` repeats all text so far, so with it the
 * events get rarer as the text gets longer: otherwise their bytes would grow with the square of its length.
 */
export function withTextJoined(emit: Emit, { accumulated }: { accumulated: boolean }): Emit {
  let sent = '';
  let waiting = '';
  let timer: NodeJS.Timeout | undefined;
  const flush = (): void => {
    clearTimeout(timer);
    timer = undefined;
    if (!waiting) return;
    const delta = waiting;
    sent += delta;
    waiting = '';
    emit({ event: 'response_delta', data: { delta, ...(accumulated && { accumulated: sent }) } });
  };
  return (event) => {
    if (event.event !== 'response_delta') {
      flush();
      return emit(event);
    }
    waiting += event.data.delta;
    if (waiting.length >= sent.length * GROWTH) flush();
    else
      timer ??= setTimeout(flush, Math.max(JOIN_MS, accumulated ? sent.length / REPEATED_CHARS_PER_MS : 0));
  };
}
