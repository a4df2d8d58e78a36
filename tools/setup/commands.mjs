import { spawn } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';

export const workspace = path.resolve(import.meta.dirname, '../..');
export const STOP_SIGNALS = /** @type {const} */ (['SIGINT', 'SIGTERM', 'SIGHUP']);

/** A failure whose message is all that the user needs. */
export class SetupError extends Error {}

export class Interrupted extends Error {
  /** @param {NodeJS.Signals} signal */
  constructor(signal) {
    super(`Stopped by ${signal}.`);
    this.exitCode = 128 + os.constants.signals[signal];
  }
}

/** @param {string} message */
export const say = (message) => void process.stderr.write(`${message}\n`);

/**
 * Runs a program to its end, without a shell. A stop signal is passed on and becomes `Interrupted`
 * once the program has gone, so that nothing outlives us and callers can clean up.
 * @param {string} command
 * @param {string[]} args
 * @param {{cwd?: string, env?: NodeJS.ProcessEnv, capture?: boolean}} [options]
 * @returns {Promise<{ok: boolean, stdout: string}>} `stdout` is empty unless captured
 */
export async function run(command, args, { cwd = workspace, env = process.env, capture = false } = {}) {
  const child = spawn(command, args, {
    cwd,
    env,
    stdio: ['ignore', capture ? 'pipe' : 'inherit', 'inherit'],
  });
  let stdout = '';
  child.stdout?.setEncoding('utf8').on('data', (text) => (stdout += text));
  child.on('error', (error) => say(`Could not run ${command}: ${error.message}`));

  /** @type {NodeJS.Signals | undefined} */
  let received;
  const forward = (/** @type {NodeJS.Signals} */ signal) => child.kill((received = signal));
  for (const signal of STOP_SIGNALS) process.on(signal, forward);
  const status = await new Promise((resolve) => child.on('close', resolve));
  for (const signal of STOP_SIGNALS) process.off(signal, forward);

  if (received) throw new Interrupted(received);
  return { ok: status === 0, stdout };
}

/**
 * The body of a script: an expected failure ends it with a message instead of a stack trace.
 * @param {() => Promise<void>} body
 */
export async function script(body) {
  try {
    await body();
  } catch (error) {
    if (!(error instanceof SetupError || error instanceof Interrupted)) throw error;
    say(error.message);
    process.exitCode = error instanceof Interrupted ? error.exitCode : 1;
  }
}
