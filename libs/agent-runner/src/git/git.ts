import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { AppError, maskUrlPasswords, systemCode } from '@quarterdeck/base';

const TIMEOUT_MS = 600_000;
const MAX_OUTPUT_BYTES = 256 * 1024 * 1024;

/** An agent can write hooks and monitors, and git's housekeeping would outlive our locks. */
const SAFE_SETTINGS = Object.entries({
  // Before git 2.36, `false` would be the name of a program.
  'core.fsmonitor': '',
  'core.quotePath': 'false',
  // It would refuse a file for its line ends, and so leave the work unreadable.
  'core.safecrlf': 'false',
  'gc.auto': '0',
  'maintenance.auto': 'false',
  'protocol.ext.allow': 'never',
  'submodule.recurse': 'false',
});
const NO_HOOKS: Setting = ['core.hooksPath', '/dev/null'];

export type Setting = [key: string, value: string];

interface GitOptions {
  cwd: string;
  env: Record<string, string>;
  /** They outrank every configuration file. */
  settings?: Setting[];
  runsHooks?: boolean;
  signal?: AbortSignal;
}

export interface Finished {
  status: number | null;
  stdout: Buffer;
  stderr: string;
}

/** Its message is git's own. */
export class GitError extends Error {
  constructor(command: string | undefined, { status, stdout, stderr }: Finished) {
    const said = (stderr || stdout.subarray(0, 2000).toString()).trim();
    super(maskUrlPasswords(said) || `git ${command} ended with ${status ?? 'a signal or its time limit'}`);
  }
}

/** Runs git in one place, without hooks unless they are asked for. */
export class Git {
  constructor(private readonly options: GitOptions) {}

  get cwd(): string {
    return this.options.cwd;
  }

  /** The checkout's own git folder. Starting git costs more than most of its answers, so it is asked last. */
  async folder(): Promise<string> {
    const named = this.options.env.GIT_DIR;
    return named && fs.statSync(named).isDirectory() ? named : this.run('rev-parse', '--absolute-git-dir');
  }

  /** Variables and settings are added to the present ones. */
  with({ env, settings = [], ...others }: Partial<GitOptions>): Git {
    const { options } = this;
    return new Git({
      ...options,
      ...others,
      env: { ...options.env, ...env },
      settings: [...(options.settings ?? []), ...settings],
    });
  }

  /** What git printed, without the last line break. */
  async run(...args: string[]): Promise<string> {
    return (await this.bytes(args)).toString().replace(/\n$/, '');
  }

  /** The same, or undefined for status 1, which is git's "no". */
  async ask(...args: string[]): Promise<string | undefined> {
    const { status, stdout } = await this.finish(args, { accepted: [0, 1] });
    return status === 0 ? stdout.toString().replace(/\n$/, '') : undefined;
  }

  async lines(...args: string[]): Promise<string[]> {
    return (await this.run(...args)).split('\n').filter(Boolean);
  }

  /** The entries that `-z` prints, as raw names. */
  async entries(...args: string[]): Promise<string[]> {
    return splitEntries(await this.bytes(args));
  }

  /** Gives raw names to a command that has `-z --stdin`. */
  async feed(names: string[], ...args: string[]): Promise<void> {
    if (names.length > 0) await this.finish(args, { input: joinEntries(names) });
  }

  async bytes(args: string[], input?: Buffer | string): Promise<Buffer> {
    return (await this.finish(args, { input })).stdout;
  }

  async finish(
    args: string[],
    { input, accepted = [0] }: { input?: Buffer | string; accepted?: number[] },
  ): Promise<Finished> {
    const { cwd, signal } = this.options;
    const child = spawn('git', args, {
      cwd,
      env: this.environment(),
      signal,
      timeout: TIMEOUT_MS,
      // A kill of the runner's group must not stop git halfway through a user's checkout.
      detached: true,
    });
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    let size = 0;
    child.stdout.on('data', (chunk: Buffer) =>
      (size += chunk.length) > MAX_OUTPUT_BYTES ? child.kill() : stdout.push(chunk),
    );
    child.stderr.on('data', (chunk: Buffer) => stderr.length < 1000 && stderr.push(chunk));
    child.stdin.on('error', () => undefined).end(input);
    const [status] = (await once(child, 'close').catch((error: unknown) => {
      signal?.throwIfAborted();
      throw systemCode(error) === 'ENOENT' ? new Error(`git is not on the PATH, or ${cwd} is gone`) : error;
    })) as [number | null];
    if (size > MAX_OUTPUT_BYTES)
      throw new AppError('limit_exceeded', `git ${args[0]} printed more than 256 MB.`, {
        hint: 'Ask for less, such as one path.',
      });
    const finished = { status, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() };
    if (status === null || !accepted.includes(status)) throw new GitError(args[0], finished);
    return finished;
  }

  /**
   * Also for a program that runs git itself. Settings travel as variables, which takes git 2.31, since `-c`
   * cannot carry a key with `=` in it.
   */
  environment(): Record<string, string> {
    const { env, runsHooks } = this.options;
    const settings = [...SAFE_SETTINGS, ...(runsHooks ? [] : [NO_HOOKS]), ...(this.options.settings ?? [])];
    const first = Number(env.GIT_CONFIG_COUNT) || 0;
    const variables = settings.flatMap(([key, value], index): Setting[] => [
      [`GIT_CONFIG_KEY_${first + index}`, key],
      [`GIT_CONFIG_VALUE_${first + index}`, value],
    ]);
    const count = String(first + settings.length);
    return { ...env, ...Object.fromEntries(variables), GIT_CONFIG_COUNT: count, GIT_TERMINAL_PROMPT: '0' };
  }
}

export const splitEntries = (output: Buffer): string[] => output.toString('latin1').split('\0').slice(0, -1);

export const joinEntries = (names: string[]): Buffer => Buffer.from(`${names.join('\0')}\0`, 'latin1');
