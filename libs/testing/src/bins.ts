import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import path from 'node:path';
import { Deadline, parseJson, pollUntil, statusOf } from '@quarterdeck/base';
import { binPath, cleanEnvironment, temporaryFolder } from './workspace.js';

export interface RunningBin {
  child: ChildProcessWithoutNullStreams;
  env: Record<string, string>;
  /** All that it has written so far. */
  output: { stdout: string; stderr: string };
  /** The exit status, or null after a signal. */
  exited: Promise<number | null>;
  /** The first JSON log line with this message. It rejects if the program ends without one. */
  logLine: (message: string) => Promise<Record<string, unknown>>;
  stop: (signal?: NodeJS.Signals) => Promise<number | null>;
}

/** Starts a built bin, or the script at an absolute path, in an empty folder and a clean environment. */
export function startBin(
  bin: string,
  args: string[] = [],
  extraEnv: Record<string, string> = {},
): RunningBin {
  const env = cleanEnvironment(extraEnv);
  const script = path.isAbsolute(bin) ? bin : binPath(bin);
  const child = spawn(process.execPath, [script, ...args], { env, cwd: temporaryFolder() });
  const output = { stdout: '', stderr: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text: string) => (output[stream] += text));
  }
  child.stdin.on('error', () => undefined);
  let hasEnded = false;
  const exited = new Promise<number | null>((resolve) => child.once('close', resolve)).finally(
    () => (hasEnded = true),
  );
  const find = (message: string): Record<string, unknown> | undefined =>
    output.stderr
      .split('\n')
      .map((line) => parseJson(line) as Record<string, unknown> | undefined)
      .find((line) => line?.msg === message);
  return {
    child,
    env,
    output,
    exited,
    async logLine(message) {
      const read = (): Promise<Record<string, unknown> | undefined> => Promise.resolve(find(message));
      const { value } = await pollUntil(read, (line) => Boolean(line) || hasEnded, {
        deadline: Deadline.in(30_000),
      });
      if (!value) throw new Error(`${bin} never logged "${message}":\n${output.stderr}`);
      return value;
    },
    stop(signal = 'SIGTERM') {
      child.kill(signal);
      return exited;
    },
  };
}

/** Runs a built bin to its end. */
export async function runBin(
  bin: string,
  args: string[] = [],
  env: Record<string, string> = {},
): Promise<{ status: number | null; stdout: string; stderr: string }> {
  const { child, exited, output } = startBin(bin, args, env);
  child.stdin.end();
  return { status: await exited, ...output };
}

export function isAlive(pid: number): boolean {
  try {
    // A container's first process may leave orphans unreaped, and those have ended too.
    return process.kill(pid, 0) && !statusOf(pid)?.isZombie;
  } catch {
    return false;
  }
}
