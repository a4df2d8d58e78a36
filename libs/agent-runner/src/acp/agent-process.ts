import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { Readable } from 'node:stream';
import { ndJsonStream, type Stream } from '@agentclientprotocol/sdk/unstable';
import { stripTerminalEscapes, waitAtMost } from '@quarterdeck/base';
import { limitNesting } from './limit-nesting.js';

const KEPT_CHARACTERS = 16_000;
const EXIT_WAIT_MS = 1000;
const SAVE_WAIT_MS = 5000;

/** An agent's pipes as an ACP stream, and what is needed to explain its failure. */
export class AgentProcess {
  readonly stream: Stream;
  /** Settles once it has exited and its output is read, even if a process that it started keeps the pipes open. */
  readonly ended: Promise<void>;
  private output = '';

  constructor(private readonly child: ChildProcessWithoutNullStreams) {
    const closed = new Promise((resolve) => child.once('close', resolve));
    const exited = new Promise<void>((resolve) =>
      this.exit ? resolve() : child.once('exit', () => resolve()),
    );
    this.ended = exited.then(() => waitAtMost(closed, EXIT_WAIT_MS));

    // A broken pipe says less than the exit that comes with it.
    child.stdin.on('error', () => undefined);
    const input = new WritableStream<Uint8Array>({
      write: (bytes) => new Promise((resolve) => child.stdin.write(bytes, () => resolve())),
    });
    const output = Readable.toWeb(child.stdout) as ReadableStream<Uint8Array>;
    this.stream = ndJsonStream(input, output.pipeThrough(limitNesting()));
    child.stderr.setEncoding('utf8').on('data', this.keep);
    child.stdout.on('data', this.keep);
  }

  private readonly keep = (chunk: string | Buffer): void => {
    this.output = (this.output + chunk.toString()).slice(-KEPT_CHARACTERS);
  };

  /** From here on its stdout is protocol, and no help in an explanation. */
  markAsSpeakingAcp(): void {
    this.child.stdout.off('data', this.keep);
  }

  /** How it ended, if it has. */
  get exit(): string | undefined {
    const { exitCode, signalCode } = this.child;
    if (signalCode) return `was killed by ${signalCode}`;
    return exitCode === null ? undefined : `exited with status ${exitCode}`;
  }

  /** The end of what it wrote for people, without stack frames. */
  get lastLines(): string[] {
    return stripTerminalEscapes(this.output)
      .split(/\r?\n/)
      .filter((line) => line.trim() && !/^\s+at |^\{"jsonrpc"/.test(line));
  }

  /** Gives a process whose output has closed a moment to exit. */
  async awaitEnd(): Promise<void> {
    await waitAtMost(this.ended, EXIT_WAIT_MS);
  }

  /** Lets it save its conversation before the runner ends its process group. */
  async finish(): Promise<void> {
    this.child.stdin.end();
    await waitAtMost(this.ended, SAVE_WAIT_MS);
  }
}
