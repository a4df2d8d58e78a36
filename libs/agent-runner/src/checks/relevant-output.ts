import { stripTerminalEscapes } from '@quarterdeck/base';
import { LineSplitter } from '../processes/lines.js';

/** @limit The characters kept of a set-up's or check's output: around the first failures, the end and the beginning. */
const MAX_LENGTH = 8000;
const MAX_LINE_BYTES = 64 * 1024;
const MAX_LINE_LENGTH = 1000;
/** How many lines of each kind are held until the end, when the shares below cut them further. */
const HELD_LINES = 300;
const LINES_AFTER_FAILURE = 8;
const SHARES = { last: 0.35, failures: 0.5, first: 0.1 };

const FAILURE = /fail|error|exception|panic|assert|traceback|fatal|expected|not ok|[✗✘✕✖×●]/i;
/** A test that passes may have such words in its name. */
const SUCCESS = /^\s*(?:[✓✔√]|ok\b|PASS\b|--- PASS|=== RUN|# Subtest)|\bPASSED\b|\.\.\. ok$/;

type Line = [number: number, text: string];
export type Mask = (text: string, maxLength?: number) => string;

/** Keeps what tells why a command failed, in bounded memory: the first failures, the end and the beginning. */
export class RelevantOutput {
  private readonly held = { first: [] as Line[], failures: [] as Line[], last: [] as Line[] };
  private count = 0;
  private wantedUntil = -1;
  private readonly splitter = new LineSplitter(
    {
      onLine: (line) => this.add(line),
      // The last word may be half a secret, which masking would miss.
      onTooLong: (beginning) => this.add(`${beginning.replace(/\S*$/, '')}[a very long line was cut]`),
    },
    MAX_LINE_BYTES,
  );

  push(chunk: Buffer): void {
    this.splitter.push(chunk);
  }

  private add(printed: string): void {
    const { first, failures, last } = this.held;
    // A progress bar draws over its own line.
    const text = stripTerminalEscapes(printed.trimEnd().split('\r').at(-1)!).replaceAll('\0', '');
    const line: Line = [this.count++, text];
    if (first.length < HELD_LINES) first.push(line);
    if (last.push(line) > 2 * HELD_LINES) last.splice(0, HELD_LINES);
    if (failures.length >= HELD_LINES) return;
    const isSuccess = SUCCESS.test(text);
    if (!isSuccess && FAILURE.test(text)) this.wantedUntil = line[0] + LINES_AFTER_FAILURE;
    if (!isSuccess && line[0] <= this.wantedUntil) failures.push(line);
  }

  text(mask: Mask): string {
    this.splitter.endLine();
    const { first, failures, last } = this.held;
    const chosen = new Map<number, string>();
    let length = 0;
    const choose = (lines: Line[], share: number): void => {
      const limit = Math.min(MAX_LENGTH, length + share * MAX_LENGTH);
      for (const [number, text] of lines.filter(([other]) => !chosen.has(other))) {
        const masked = mask(text, MAX_LINE_LENGTH);
        // A line with no chosen neighbour may need two notes of what is left out around it.
        const cost = masked.length + 1 + (chosen.has(number - 1) || chosen.has(number + 1) ? 0 : 70);
        if (length + cost > limit) return;
        chosen.set(number, masked);
        length += cost;
      }
    };
    choose(last.toReversed(), SHARES.last);
    choose(failures, SHARES.failures);
    choose(first, SHARES.first);
    choose(last.toReversed(), 1);
    const numbers = [...chosen.keys()].sort((a, b) => a - b);
    const parts = numbers.flatMap((number, at) => {
      const gap = number - (numbers[at - 1] ?? -1) - 1;
      return [...(gap > 0 ? [`[lines left out: ${gap}]`] : []), chosen.get(number)!];
    });
    // Again as a whole, for a secret of several lines.
    return mask(parts.join('\n'), MAX_LENGTH);
  }
}
