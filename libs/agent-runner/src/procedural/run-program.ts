import type { Readable } from 'node:stream';
import { untilAborted, waitAtMost } from '@quarterdeck/base';
import type { Command } from '../agents/command-line.js';
import type { TurnContext } from '../executor.js';

export interface Finished {
  /** The exit status, or the signal that ended it. Undefined if the turn was interrupted first. */
  status: number | string | undefined;
  stdout: string;
  stderr: string;
}

/** How long a pipe may stay open after the exit, held by something that the program left running. */
const DRAIN_MS = 1000;
const LONGEST_WORD_BYTES = 4096;

/** Runs a program until it ends or the turn is interrupted, and keeps at most `maxBytes` of each stream. */
export async function runProgram(turn: TurnContext, command: Command, maxBytes: number): Promise<Finished> {
  const child = await turn.spawn(command);
  child.stdin.end();
  const [stdout, stderr] = [collect(child.stdout, maxBytes), collect(child.stderr, maxBytes)];
  const closed = new Promise((resolve) => child.once('close', resolve));
  const exited = new Promise<number | string>((resolve) =>
    child.once('exit', (code, signal) => resolve(code ?? String(signal))),
  );
  const status = await Promise.race([exited, untilAborted(turn.signal).then(() => undefined)]);
  if (status !== undefined) await waitAtMost(closed, DRAIN_MS);
  return { status, stdout: stdout(), stderr: stderr() };
}

/** Keeps the beginning and the end, and says how much lay between. */
function collect(stream: Readable, maxBytes: number): () => string {
  const half = Math.floor(maxBytes / 2);
  const head: Buffer[] = [];
  let tail = Buffer.alloc(0);
  let total = 0;
  stream.on('data', (chunk: Buffer) => {
    const room = Math.max(0, half - total);
    total += chunk.length;
    if (room > 0) head.push(chunk.subarray(0, room));
    if (chunk.length > room) tail = Buffer.concat([tail, chunk.subarray(room)]).subarray(-half);
  });
  return () => {
    if (total <= 2 * half) return Buffer.concat([...head, tail]).toString();
    const [first, last] = withoutSplitWords(Buffer.concat(head), tail);
    return `${first.toString()}\n[${total - first.length - last.length} bytes left out]\n${last.toString()}`;
  };
}

/** Half a secret would get past the masking, and half a character is no text. */
function withoutSplitWords(head: Buffer, tail: Buffer): [Buffer, Buffer] {
  const wordLength = (bytes: number[]): number => {
    const space = bytes.findIndex((byte) => byte <= 0x20);
    return space < 0 ? bytes.length : space;
  };
  return [
    head.subarray(0, head.length - wordLength([...head.subarray(-LONGEST_WORD_BYTES)].reverse())),
    tail.subarray(wordLength([...tail.subarray(0, LONGEST_WORD_BYTES)])),
  ];
}
