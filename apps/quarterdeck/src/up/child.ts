import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { createInterface } from 'node:readline';
import {
  AppError,
  type Environment,
  isRecord,
  messageOf,
  parseJson,
  type Redactor,
  stripTerminalEscapes,
  withinTime,
  withTimeLimit,
} from '@quarterdeck/base';

/** @limit The start of a process under `up`. A slower one is stopped and reported. */
const START_TIMEOUT_MS = 30_000;
/**
 * Long enough for a server to finish a change that is under way.
 * @limit The time that `up` gives a process to stop. Then it is killed.
 */
const STOP_GRACE_MS = 60_000;
const WAKE_INTERVAL_MS = 20;
const ERROR_LINE = /^(\w*Error|FATAL ERROR)\b/;

// A background shell waits for our end of stdin to close, then ends the program, which has taken over `$$`.
const END_WITH_PARENT = 'exec 3<&0; (read -r _ <&3; kill $$) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

export interface ChildOptions {
  name: string;
  command: string[];
  env: Environment;
  cwd?: string;
  /** How it ends even if we are killed: by watching its IPC channel, or through a shell that watches for it. */
  watchParentBy: 'ipc' | 'shell';
  /** What to do if it does not start. */
  hint: string;
  /** Called again and again while it stops, for a program that would sleep between the steps. */
  wake?: () => void;
}

/** A process that never outlives this one. It emits each line of its output. */
export class Child extends EventEmitter<{ line: [string] }> {
  /** Resolves with how it ended, such as "ended with status 1". */
  readonly ended: Promise<string>;
  isStopping = false;
  private readonly process: ChildProcess;
  /** The lines that best explain a failure to start. */
  private lastLines: string[] = [];

  constructor(
    readonly options: ChildOptions,
    private readonly redactor: Redactor,
  ) {
    super();
    const { command, env, cwd, watchParentBy } = options;
    const [program, ...args] =
      watchParentBy === 'shell' ? ['/bin/sh', '-c', END_WITH_PARENT, 'sh', ...command] : command;
    // In a process group of its own it misses the terminal's Ctrl+C, so that we choose the order of stopping.
    this.process = spawn(program!, args, {
      env,
      cwd,
      detached: true,
      stdio: watchParentBy === 'ipc' ? ['ignore', 'pipe', 'pipe', 'ipc'] : 'pipe',
    });
    for (const input of [this.process.stdout!, this.process.stderr!]) {
      createInterface({ input }).on('line', (line) => {
        this.remember(stripTerminalEscapes(line).trim());
        this.emit('line', line);
      });
    }
    this.ended = new Promise((resolve) => {
      this.process.on('error', (error) => resolve(`could not be run: ${messageOf(error)}`));
      this.process.on('close', (status, signal) =>
        resolve(signal ? `was killed by ${signal}` : `ended with status ${status}`),
      );
      // What it started may hold its pipes open, and `close` would never come.
      this.process.on('exit', () => setTimeout(() => this.closePipes(), 1000).unref());
    });
  }

  /** The first thing that `read` finds in a JSON line. Call it before any `await`, or lines go unseen. */
  waitForLine<T>(read: (fields: Record<string, unknown>) => T | undefined): Promise<T> {
    return this.waitForStart(
      (signal) =>
        new Promise((resolve) => {
          const stopListening = (): void => void this.off('line', listen);
          const listen = (line: string): void => {
            const value = read(fieldsOf(line));
            if (value === undefined) return;
            stopListening();
            resolve(value);
          };
          this.on('line', listen);
          signal.addEventListener('abort', stopListening);
        }),
    );
  }

  /** Waits for `untilReady`. If the process ends first or takes too long, it is stopped and this throws. */
  async waitForStart<T>(untilReady: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const exit = new AbortController();
    void this.ended.then((how) => exit.abort(this.startFailure(how)));
    const onTimeout = (): AppError => this.startFailure(`did not start in ${START_TIMEOUT_MS / 1000} s`);
    try {
      return await withTimeLimit({ ms: START_TIMEOUT_MS, signal: exit.signal, onTimeout }, untilReady);
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  async stop(): Promise<void> {
    if (!this.isStopping) this.process.kill('SIGTERM');
    this.isStopping = true;
    const waking = this.options.wake && setInterval(this.options.wake, WAKE_INTERVAL_MS);
    const how = await withinTime({ ms: STOP_GRACE_MS }, () => this.ended);
    clearInterval(waking);
    if (how === undefined) this.process.kill('SIGKILL');
    await this.ended;
  }

  /** Resolves with how it ended, and the error that it left. Its routine log is no cause. */
  async causeOfEnd(): Promise<string> {
    const how = await this.ended;
    return this.describe(how, this.hasError ? this.lastLines.filter((line) => !fieldsOf(line).msg) : []);
  }

  /** A message for a process that has ended is dropped. */
  send(message: object): void {
    this.process.send(message, () => undefined);
  }

  private get hasError(): boolean {
    return ERROR_LINE.test(this.lastLines[0] ?? '');
  }

  private startFailure(what: string): AppError {
    return new AppError('unavailable', this.describe(what, this.lastLines), { hint: this.options.hint });
  }

  private describe(what: string, lines: string[]): string {
    const message = `${this.options.name} ${what}. ${lines.join(' ')}`.trim();
    return this.redactor.mask(message, { byShape: true, maxLength: 500 });
  }

  /** Keeps the last error with the line after it, which is its repair, or else the last line. It is only shown. */
  private remember(line: string): void {
    if (!line) return;
    this.lastLines = this.hasError && !ERROR_LINE.test(line) ? [...this.lastLines, line].slice(0, 2) : [line];
  }

  private closePipes(): void {
    this.process.stdout?.destroy();
    this.process.stderr?.destroy();
  }
}

/** The fields of a line that is a JSON object; none for any other line. */
export function fieldsOf(line: string): Record<string, unknown> {
  const value = parseJson(line);
  return isRecord(value) ? value : {};
}
