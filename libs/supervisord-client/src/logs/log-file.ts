import type { RpcCall, SupervisordClient } from '../client.js';
import { Fault, FAULTS } from '../rpc/fault.js';
import { unexpectedReply } from '../rpc/reply-reader.js';

export type Stream = 'stdout' | 'stderr';
type Range = [start: number, end: number];

/** Stands in for a byte that the daemon cannot send. It is never valid UTF-8, so it decodes to U+FFFD. */
const UNKNOWN_BYTE = 0xff;
const MAX_INT32 = 2 ** 31 - 1;
/**
 * Each bad byte costs the daemon some twenty reads. This bounds what a binary file can cost it.
 * @limit Requests spent on bytes that are not UTF-8, through the API. The reply says how much was left unread.
 */
const MAX_READS = 12_000;
const RANGES_PER_ROUND = 32;
/** Every place, relative to a byte, where a character of several bytes that holds it can lie. */
const CHARACTER_PLACES: Range[] = [2, 3, 4].flatMap((length) =>
  Array.from({ length }, (_, before): Range => [-before, length - before]),
);

/**
 * A process's current log file as bytes, through the API alone. The daemon fails any read that is not
 * valid UTF-8, so reads go in batches, where failing is quiet, and are split around the bad bytes.
 * Make one for each call: it carries that call's signal and allowance of reads.
 */
export class LogFile {
  /** Bytes that were left unread among bad ones, as the allowance ran out. */
  skippedBytes = 0;
  /** A read fell short, so the file was rotated or cleared after its size was taken. */
  wasCut = false;
  private reads = 0;

  constructor(
    private readonly client: Pick<SupervisordClient, 'batch'>,
    /** Undefined for the daemon's own log. */
    private readonly process: string | undefined,
    private readonly stream: Stream,
    private readonly signal?: AbortSignal,
  ) {}

  private get channel(): string {
    return this.stream === 'stdout' ? 'Stdout' : 'Stderr';
  }

  async size(): Promise<number> {
    if (this.process === undefined) return this.searchSize(0);
    // From 2 GiB on, the size overflows the reply and the daemon answers with HTTP 500.
    const [far] = await this.readEach([[MAX_INT32 - 1, MAX_INT32]]);
    if (far?.length !== 0) return this.searchSize(MAX_INT32);
    const [tail] = await this.client.batch(
      [[`tailProcess${this.channel}Log`, this.process, 0, 0]],
      this.signal,
    );
    if (tail instanceof Fault) throw tail;
    if (!Array.isArray(tail) || typeof tail[1] !== 'number') throw unexpectedReply();
    return tail[1];
  }

  /** Exactly `end - start` bytes, with 0xFF for each that is not part of a valid character. */
  async read(start: number, end: number): Promise<Buffer> {
    if (end <= start) return Buffer.alloc(0);
    const [whole] = await this.readEach([[start, end]]);
    if (whole?.length === end - start) return whole;
    if (whole && whole.length < end - start) this.wasCut = true;

    const [first, last] = (await this.charactersAt([start, end - 1])) as [Range, Range];
    const origin = first[0];
    const bytes = Buffer.alloc(Math.max(last[1], end) - origin, UNKNOWN_BYTE);
    const pending: Range[] = [[origin, last[1]]];
    while (pending.length > 0 && this.reads < MAX_READS) {
      // The newest first, as they matter most if the allowance runs out.
      const ranges = pending.splice(-RANGES_PER_ROUND);
      const parts = await this.readEach(ranges);
      parts.forEach((part, index) => part?.copy(bytes, ranges[index]![0] - origin));
      const failed = ranges.filter(([from, to], index) => !parts[index] && to - from > 1);
      pending.push(...(await this.halve(failed)));
    }
    for (const [from, to] of pending) this.skippedBytes += to - from;
    return bytes.subarray(start - origin, end - origin);
  }

  /** Cuts each range in two without cutting a character. */
  private async halve(ranges: Range[]): Promise<Range[]> {
    const middles = await this.charactersAt(ranges.map(([from, to]) => Math.floor((from + to) / 2)));
    return ranges.flatMap(([from, to], index): Range[] => {
      const cut = middles[index]!.find((edge) => edge > from && edge < to);
      return cut === undefined
        ? []
        : [
            [from, cut],
            [cut, to],
          ];
    });
  }

  /** The extent of the character, or of the lone bad byte, at each offset. */
  private async charactersAt(offsets: number[]): Promise<Range[]> {
    const extents = offsets.map((offset): Range => [offset, offset + 1]);
    const singles = await this.readEach(extents);
    const guesses = offsets.flatMap((offset, index) =>
      singles[index]
        ? []
        : CHARACTER_PLACES.map(([from, to]) => ({
            index,
            range: [offset + from, offset + to] as Range,
          })).filter(({ range }) => range[0] >= 0),
    );
    const parts = await this.readEach(guesses.map(({ range }) => range));
    guesses.forEach(({ index, range }, guess) => {
      const part = parts[guess];
      if (part?.length === range[1] - range[0] && [...part.toString()].length === 1) extents[index] = range;
    });
    return extents;
  }

  private async searchSize(atLeast: number): Promise<number> {
    let [low, high] = [atLeast, 2 ** 43];
    while (low < high) {
      const offsets = [0, 1, 2, 3, 4, 5, 6, 7].map((step) => low + Math.floor(((high - low) * step) / 8));
      const parts = await this.readEach(offsets.map((offset) => [offset, offset + 1]));
      const firstMissing = parts.findIndex((part) => part?.length === 0);
      if (firstMissing === 0) break;
      if (firstMissing > 0) high = offsets[firstMissing]!;
      low = offsets.at(firstMissing === -1 ? -1 : firstMissing - 1)! + 1;
    }
    return low;
  }

  /** Undefined for a range that is not valid UTF-8. */
  private async readEach(ranges: Range[]): Promise<(Buffer | undefined)[]> {
    this.reads += ranges.length;
    const method: RpcCall =
      this.process === undefined ? ['readLog'] : [`readProcess${this.channel}Log`, this.process];
    // As a string, an offset may exceed XML-RPC's 32 bits.
    const calls = ranges.map(([from, to]): RpcCall => [...method, String(from), to - from]);
    return (await this.client.batch(calls, this.signal)).map((part) => {
      if (typeof part === 'string') return Buffer.from(part);
      if (!(part instanceof Fault)) throw unexpectedReply();
      if (part.faultCode === FAULTS.FAILED && /utf-?8/i.test(part.faultString)) return undefined;
      throw part;
    });
  }
}
