import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { stripTerminalEscapes, waitAtMost } from '@quarterdeck/base';

const KEPT_CHARACTERS = 16_000;
const EXIT_WAIT_MS = 1000;
const SAVE_WAIT_MS = 5000;

/** An agent's process, and what is needed to explain its failure. */
export class AgentProcess {
  /** Settles once it has exited and its output is read, even if a process that it started keeps the pipes open. */
  readonly ended: Promise<void>;
  private output = '';

  constructor(readonly child: ChildProcessWithoutNullStreams) {
    const closed = new Promise((resolve) => child.once('close', resolve));
    const exited = new Promise<void>((resolve) =>
      this.exit ? resolve() : child.once('exit', () => resolve()),
    );
    this.ended = exited.then(() => waitAtMost(closed, EXIT_WAIT_MS));
    child.stderr.setEncoding('utf8').on('data', (text: string) => this.keep(text));
  }

  /** Adds to what it wrote for people. */
  keep(text: string): void {
    this.output = (this.output + text.slice(-KEPT_CHARACTERS)).slice(-KEPT_CHARACTERS);
  }

  /** How it ended, if it has. */
  get exit(): string | undefined {
    const { exitCode, signalCode } = this.child;
    if (signalCode) return `was killed by ${signalCode}`;
    return exitCode === null ? undefined : `exited with status ${exitCode}`;
  }

  /** The end of what it wrote for people, without stack frames. */
  get lastLines(): string[] {
    const lines = stripTerminalEscapes(this.output).split(/\r?\n/);
    // A line whose beginning is gone may begin in the middle of a secret.
    if (this.output.length === KEPT_CHARACTERS) lines.shift();
    return lines.filter((line) => line.trim() && !/^\s+at |^\{"jsonrpc"/.test(line));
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
