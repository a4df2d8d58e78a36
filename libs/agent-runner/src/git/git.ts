import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { Readable, type Writable } from 'node:stream';
import { AppError, maskUrlPasswords, readTextIfExists, systemCode } from '@quarterdeck/base';
import type { Command } from '../agents/command-line.js';

/** @limit The time for each of the runner's git commands. Then it is ended and fails. */
const TIMEOUT_MS = 600_000;
/** @limit What one git command may print, such as a diff. More fails the call. */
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

/** Keeps git in the sandbox of the checkout that it works in. */
export interface Confinement {
  wrap(
    command: Command,
    cwd: string,
    env: Record<string, string>,
  ): { command: Command; env: Record<string, string> };
  /** Where a file that git names there really lies. It throws if a link leads out. */
  onHost(file: string): string;
  alsoReading(files: string[]): Confinement;
}

interface Streams {
  input?: Buffer | string | Readable;
  /** Takes what is printed, which then has no limit. */
  output?: Writable;
  accepted?: number[];
}

interface GitOptions {
  cwd: string;
  env: Record<string, string>;
  /** They outrank every configuration file. */
  settings?: Setting[];
  runsHooks?: boolean;
  signal?: AbortSignal;
  confinement?: Confinement;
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

  get confinement(): Confinement | undefined {
    return this.options.confinement;
  }

  /** The checkout's own git folder. Starting git costs more than most of its answers, so it is asked last. */
  async folder(): Promise<string> {
    const named = this.options.env.GIT_DIR;
    return named && fs.statSync(named).isDirectory() ? named : this.run('rev-parse', '--absolute-git-dir');
  }

  /** A file of that folder, such as `MERGE_HEAD`. In a sandbox it may be a link or a pipe, so it is read there. */
  async readOwnFile(name: string): Promise<string | undefined> {
    const file = path.join(await this.folder(), name);
    if (!this.confinement) return readTextIfExists(file);
    const { status, stdout } = await this.execute(['sh', '-c', 'test -f "$0" && cat "$0"', file], {
      accepted: [0, 1],
    });
    return status === 0 ? stdout.toString() : undefined;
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

  finish(args: string[], streams: Streams): Promise<Finished> {
    return this.execute(['git', ...args], streams);
  }

  /** Runs any program where git would run. */
  async execute(command: Command, { input, output, accepted = [0] }: Streams = {}): Promise<Finished> {
    const { cwd, signal, confinement } = this.options;
    const started = confinement?.wrap(command, cwd, this.environment()) ?? {
      command,
      env: this.environment(),
    };
    const [program, ...args] = started.command;
    const child = spawn(program, args, {
      cwd: confinement ? '/' : cwd,
      env: started.env,
      signal,
      timeout: TIMEOUT_MS,
      // A kill of the runner's group must not stop git halfway through a user's checkout.
      detached: true,
    });
    const [stdout, stderr]: [Buffer[], Buffer[]] = [[], []];
    let size = 0;
    if (output) child.stdout.pipe(output);
    else
      child.stdout.on('data', (chunk: Buffer) =>
        (size += chunk.length) > MAX_OUTPUT_BYTES ? child.kill() : stdout.push(chunk),
      );
    child.stderr.on('data', (chunk: Buffer) => stderr.length < 1000 && stderr.push(chunk));
    child.stdin.on('error', () => undefined);
    if (input instanceof Readable) input.pipe(child.stdin);
    else child.stdin.end(input);
    const [status] = (await once(child, 'close').catch((error: unknown) => {
      signal?.throwIfAborted();
      throw systemCode(error) === 'ENOENT' ? new Error(`git is not on the PATH, or ${cwd} is gone`) : error;
    })) as [number | null];
    if (size > MAX_OUTPUT_BYTES)
      throw new AppError('limit_exceeded', `git ${command[1]} printed more than 256 MB.`, {
        hint: 'Ask for less, such as one path.',
      });
    const finished = { status, stdout: Buffer.concat(stdout), stderr: Buffer.concat(stderr).toString() };
    // bwrap's own failures have status 1, which must not pass for git's "no".
    const hasNotRun = confinement && status === 1 && finished.stderr.startsWith('bwrap: ');
    if (status === null || hasNotRun || !accepted.includes(status)) throw new GitError(command[1], finished);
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

export const isObjectId = (text: string): boolean => /^[0-9a-f]{40,64}$/.test(text);

export const splitEntries = (output: Buffer): string[] => output.toString('latin1').split('\0').slice(0, -1);

export const joinEntries = (names: string[]): Buffer => Buffer.from(`${names.join('\0')}\0`, 'latin1');
