// The events of a span of time, at a cost that depends on the span and not on the log's size.
import { allEventsIn, type DaemonEvent, wallTimeOf } from './events.js';
import type { ByteSource } from './lines.js';

const PAGE_BYTES = 256 * 1024;
/** Enough to get past a traceback, whose lines have no time. */
const SAMPLE_BYTES = 8 * 1024;
const NEWLINE = 0x0a;

/** The time of the first whole line at or after an offset, if there is one close by. */
export async function firstTimeFrom(log: ByteSource, offset: number): Promise<number | undefined> {
  const sample = await log.read(offset, Math.min(await log.size(), offset + SAMPLE_BYTES));
  for (const line of sample
    .toString()
    .split('\n')
    .slice(offset > 0 ? 1 : 0)) {
    const time = wallTimeOf(line);
    if (time !== undefined) return time;
  }
  return undefined;
}

/** Pages of events, oldest first, from a little before the first line whose time is not `isTooOld`. */
export async function* eventPages(
  log: ByteSource,
  isTooOld: (time: number) => boolean,
): AsyncGenerator<DaemonEvent[]> {
  const size = await log.size();
  let rest: Buffer = Buffer.alloc(0);
  for (let start = await seek(log, size, isTooOld); start < size; start += PAGE_BYTES) {
    const bytes = Buffer.concat([rest, await log.read(start, Math.min(size, start + PAGE_BYTES))]);
    const end = bytes.lastIndexOf(NEWLINE) + 1;
    // What an event says stands at the start of its line.
    rest = bytes.subarray(end, end + SAMPLE_BYTES);
    yield allEventsIn(bytes.toString('utf8', 0, end));
  }
}

/** Steps back from the end in doubling strides, then halves the last stride. In doubt it goes further back. */
async function seek(log: ByteSource, size: number, isTooOld: (time: number) => boolean): Promise<number> {
  const isBefore = async (offset: number): Promise<boolean> => {
    const time = await firstTimeFrom(log, offset);
    return time !== undefined && isTooOld(time);
  };
  let [low, high] = [size, size];
  for (let stride = 8 * SAMPLE_BYTES; low > 0; stride *= 2) {
    [low, high] = [Math.max(0, low - stride), low];
    if (low > 0 && (await isBefore(low))) break;
  }
  while (high - low > 8 * SAMPLE_BYTES) {
    const middle = Math.floor((low + high) / 2);
    if (await isBefore(middle)) low = middle;
    else high = middle;
  }
  return low;
}
