// The lines that are shown around a match.
import { clip } from '@quarterdeck/base';
import { countThatFits } from '@quarterdeck/mcp-core';
import type { Line } from './backwards.js';
import { stackTracesIn } from './stack-traces.js';

export interface Found {
  /** How many lines of its log are newer. */
  age: number;
  line: string;
  before: string[];
  after: string[];
  /** It, or else the nearest line above it, that has a time. */
  time?: number;
}

/** @limit Characters of a matching log line. A longer one is cut around the match. */
const MAX_MATCH_LENGTH = 2000;
/** @limit Characters of a line of context in a search. A longer one is cut. */
const MAX_CONTEXT_LENGTH = 300;
/** @limit Lines of a stack trace that a search brings on each side of a match. */
const TRACE_LINES = 400;
/** @limit How far from a match a search follows its stack trace. */
const TRACE_BYTES = 64 * 1024;
/**
 * It holds the largest `context`.
 * @limit The lines on one side of a match. A larger side loses its middle.
 */
const SIDE_BYTES = 8000;

/** Holds the lines around those being searched, and gives each match its context once that has been read. */
export class ContextWindow {
  /** Newest first. */
  readonly found: Found[] = [];
  private lines: Line[] = [];
  private dropped = 0;
  private readonly waiting: { age: number; line: string }[] = [];

  constructor(
    private readonly context: number,
    private readonly timeOf: (text: string) => number | undefined,
  ) {}

  get matchCount(): number {
    return this.found.length + this.waiting.length;
  }

  get needsOlderLines(): boolean {
    return this.waiting.length > 0;
  }

  /** Takes the next older line, and where in it a match begins, or -1. */
  add(line: Line, at: number): void {
    if (at >= 0) this.waiting.push({ age: this.dropped + this.lines.length, line: excerptOf(line.text, at) });
    const isLong = line.text.length > MAX_CONTEXT_LENGTH;
    this.lines.push(isLong ? { ...line, text: copyOf(clip(line.text, MAX_CONTEXT_LENGTH)) } : line);
  }

  /** Completes the matches that can be, or at the end all, and forgets the lines that none can need. */
  settle({ isEnd = false } = {}): void {
    for (let next = this.waiting[0]; next; next = this.waiting[0]) {
      const index = next.age - this.dropped;
      const oldest = this.edgeOf(index, 1);
      if (oldest === this.lines.length - 1 && !isEnd) break;
      const texts = this.lines.slice(this.edgeOf(index, -1), oldest + 1).map(({ text }) => text);
      this.found.push({ ...next, ...this.around(texts.reverse(), oldest - index) });
      this.waiting.shift();
    }
    const needed = this.waiting[0] ? this.waiting[0].age - this.dropped : this.lines.length - 1;
    const spare = Math.max(0, this.edgeOf(needed, -1));
    this.lines = this.lines.slice(spare);
    this.dropped += spare;
  }

  /** The last line held, in one direction, that a match at `index` may bring. */
  private edgeOf(index: number, step: 1 | -1): number {
    const border = step === 1 ? 'start' : 'end';
    const isNear = (at: number): boolean =>
      Math.abs(at - index) < TRACE_LINES &&
      Math.abs(this.lines[at]![border] - this.lines[index]![border]) < TRACE_BYTES;
    let edge = index;
    while (this.lines[edge + step] && (Math.abs(edge - index) < this.context || isNear(edge))) edge += step;
    return edge;
  }

  private around(texts: string[], at: number): Pick<Found, 'before' | 'after' | 'time'> {
    const { context } = this;
    const traces = context > 0 ? stackTracesIn(texts) : [];
    const { first = at, last = at } = traces.find((trace) => trace.first <= at && at <= trace.last) ?? {};
    let time: number | undefined;
    for (let index = at; index >= 0 && time === undefined; index--) time = this.timeOf(texts[index]!);
    return {
      before: texts.slice(Math.max(0, Math.min(first, at - context)), at),
      after: texts.slice(at + 1, Math.max(last, at + context) + 1),
      time,
    };
  }
}

/** A long line from its start if the match is near that, else from a little before the match. */
function excerptOf(text: string, at: number): string {
  if (text.length <= MAX_MATCH_LENGTH) return text;
  const from = at < MAX_MATCH_LENGTH / 2 ? 0 : at - MAX_MATCH_LENGTH / 4;
  const rest = from === 0 ? text : `…${text.slice(from).replace(/^[\udc00-\udfff]/, '')}`;
  return copyOf(clip(rest, MAX_MATCH_LENGTH));
}

/** A slice would keep the whole of a long line in memory. */
function copyOf(text: string): string {
  return Buffer.from(text).toString();
}

/** The context of a match without the lines that its neighbours in the same log and reply show. */
export function unsharedContext(
  { age, before, after }: Found,
  newer: Found | undefined,
  older: Found | undefined,
): Pick<Found, 'before' | 'after'> {
  const free = older ? Math.max(0, older.age - age - 1 - older.after.length) : Infinity;
  return {
    before: abridged(before.slice(Math.max(0, before.length - free))),
    after: abridged(newer ? after.slice(0, age - newer.age - 1) : after),
  };
}

/** A long trace loses its middle, as its exception stands at one end or the other. */
function abridged(lines: string[]): string[] {
  if (countThatFits(lines, SIDE_BYTES) === lines.length) return lines;
  const head = countThatFits(lines, SIDE_BYTES / 2);
  const tail = countThatFits(lines.slice(head).reverse(), SIDE_BYTES / 2);
  const left = lines.length - head - tail;
  return left < 2 ? lines : [...lines.slice(0, head), `… ${left} lines left out …`, ...lines.slice(-tail)];
}
