import { type ChildProcess, spawn } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { createInterface } from 'node:readline';
import {
  AppError,
  clip,
  type Environment,
  isRecord,
  messageOf,
  parseJson,
  stripTerminalEscapes,
} from '@quarterdeck/base';

const START_TIMEOUT_MS = 30_000;
/** Long enough for a server to finish a change that is under way. */
const STOP_GRACE_MS = 60_000;
const ERROR_LINE = /^\w*Error\b/;

// A background shell waits for our end of stdin to close, then ends the program, which has taken over `$$`.
const END_WITH_PARENT = 'exec 3<&0; (read -r _ <&3; kill $$) >/dev/null 2>&1 & exec "$@" </dev/null 3<&-';

export interface ChildOptions {
  name: string;
  command: string[];
  env: Environment;
  /** How it ends even if we are killed: by watching its IPC channel, or through a shell that watches for it. */
  tether: 'ipc' | 'shell';
  /** What to do if it does not start. */
  hint: string;
}

/** A process that never outlives this one. It emits each line of its output. */
export class Child extends EventEmitter<{ line: [string] }> {
  /** Resolves with how it ended, such as "status 1". */
  readonly ended: Promise<string>;
  isStopping = false;
  private readonly process: ChildProcess;
  /** The line that best explains a failure to start. */
  private lastWords = '';

  constructor(readonly options: ChildOptions) {
    super();
    const { command, env, tether } = options;
    const [program, ...args] =
      tether === 'shell' ? ['/bin/sh', '-c', END_WITH_PARENT, 'sh', ...command] : command;
    // In a process group of its own it misses the terminal's Ctrl+C, so that we choose the order of stopping.
    this.process = spawn(program!, args, {
      env,
      detached: true,
      stdio: tether === 'ipc' ? ['ignore', 'pipe', 'pipe', 'ipc'] : 'pipe',
    });
    for (const input of [this.process.stdout!, this.process.stderr!]) {
      createInterface({ input }).on('line', (line) => {
        this.remember(stripTerminalEscapes(line).trim());
        this.emit('line', line);
      });
    }
    this.ended = new Promise((resolve) => {
      this.process.on('error', (error) => resolve(messageOf(error)));
      this.process.on('close', (status, signal) => resolve(signal ?? `status ${status}`));
      // What it started may hold its pipes open, and `close` would never come.
      this.process.on('exit', () => setTimeout(() => this.closePipes(), 1000).unref());
    });
  }

  /** The first thing that `read` finds in a line. Call it before any `await`, or lines go unseen. If none comes, the process is stopped. */
  async waitFor<T>(read: (line: string) => T | undefined): Promise<T> {
    const { name, hint } = this.options;
    let release = (): void => {};
    const found = new Promise<T>((resolve, reject) => {
      const fail = (what: string): void =>
        reject(new AppError('unavailable', clip(`${name} ${what}. ${this.lastWords}`.trim(), 500), { hint }));
      const listen = (line: string): void => {
        const value = read(line);
        if (value !== undefined) resolve(value);
      };
      const timer = setTimeout(fail, START_TIMEOUT_MS, `did not start in ${START_TIMEOUT_MS / 1000} s`);
      this.on('line', listen);
      void this.ended.then((how) => fail(`ended with ${how}`));
      release = () => {
        clearTimeout(timer);
        this.off('line', listen);
      };
    });
    return found.finally(release).catch(async (error: unknown) => {
      await this.stop();
      throw error;
    });
  }

  async stop(): Promise<void> {
    if (!this.isStopping) this.process.kill('SIGTERM');
    this.isStopping = true;
    const timer = setTimeout(() => this.process.kill('SIGKILL'), STOP_GRACE_MS);
    await this.ended;
    clearTimeout(timer);
  }

  private remember(line: string): void {
    if (line && (ERROR_LINE.test(line) || !ERROR_LINE.test(this.lastWords))) this.lastWords = line;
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
