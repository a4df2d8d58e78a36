import fs from 'node:fs';
import {
  AppError,
  Deadline,
  ensureHome,
  pollUntil,
  type Settings,
  sleep,
  withTimeLimit,
} from '@quarterdeck/base';
import { tryLock } from '@quarterdeck/database';
import { type ControlCommand, type ControlConnection, sendCommand } from './control.js';
import { filesIn, type PidFile, readPidFile } from './files.js';

/**
 * A start, or the previous process's shutdown, takes less than this even on a busy machine.
 * @limit The wait for the local coordinator to start or answer. Then the call fails as `unavailable`.
 */
const ANSWER_LIMIT_SECONDS = 40;
/** The process learns only a moment later that a client has released its hold. */
const RELEASE_WAIT_MS = 300;

/** Sends a command to the process that the pid file names. Returns undefined unless that process answers. */
export async function sendToRunning(
  home: string,
  command: ControlCommand,
): Promise<ControlConnection | undefined> {
  const pidFile = readPidFile(home);
  return pidFile && sendCommand(pidFile, command);
}

/** Asks this very process to stop, which it does only with no run and no call under way. */
export async function stopIfUnused(pidFile: PidFile): Promise<void> {
  const isSettled = async (): Promise<boolean> => {
    const control = await sendCommand(pidFile, 'stop');
    control?.close();
    return !control || Boolean(control.state.stopping || control.state.has_work);
  };
  await pollUntil(isSettled, Boolean, { deadline: Deadline.in(RELEASE_WAIT_MS), intervalMs: 20 });
}

/** Runs `work` if no process lives and none is being started, and keeps others from starting one meanwhile. */
export async function ifNotRunning(home: string, work?: () => Promise<void>): Promise<boolean> {
  const files = filesIn(ensureHome(home));
  const starting = await tryLock(files.startLock);
  if (!starting) return false;
  try {
    const life = await tryLock(files.lifeLock);
    if (!life) return false;
    try {
      fs.rmSync(files.pidFile, { force: true });
    } finally {
      life.release();
    }
    await work?.();
    return true;
  } finally {
    starting.release();
  }
}

function withAnswerLimit<T>(
  home: string,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const onTimeout = (): AppError =>
    new AppError('unavailable', `The local coordinator did not answer within ${ANSWER_LIMIT_SECONDS} s.`, {
      hint: `Read ${filesIn(home).log}. If the process that coordinator.json names is stuck, kill it and try again.`,
    });
  return withTimeLimit({ ms: ANSWER_LIMIT_SECONDS * 1000, signal, onTimeout }, work);
}

/** Sends the process a command, after any start or exit that is under way. Returns undefined if none runs. */
export function connectIfRunning(
  home: string,
  command: ControlCommand,
  outer: AbortSignal,
): Promise<ControlConnection | undefined> {
  return withAnswerLimit(home, outer, async (signal) => {
    while (fs.existsSync(filesIn(home).lifeLock)) {
      const control = await sendToRunning(home, command);
      if (control || (await ifNotRunning(home))) return control;
      await sleep(25, signal);
    }
    return undefined;
  });
}

/** Resolves once a process answers, which it starts if it must. */
export function ensureRunning(settings: Settings, outer: AbortSignal): Promise<void> {
  const { home } = settings;
  return withAnswerLimit(home, outer, async (signal) => {
    const { launch } = await import('./launch.js');
    for (;;) {
      const hasLaunched = await ifNotRunning(home, () => launch(settings, signal));
      const control = await sendToRunning(home, 'status');
      if (control) return control.close();
      await sleep(hasLaunched ? 0 : 25, signal);
    }
  });
}
