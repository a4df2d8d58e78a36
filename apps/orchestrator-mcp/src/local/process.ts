import fs from 'node:fs';
import { AppError, ensureHome, linkedController, type Settings, sleep } from '@quarterdeck/base';
import { tryLock } from '@quarterdeck/database';
import { ask, type Contact, type ControlCommand } from './control.js';
import { filesIn, readNote } from './files.js';

/** Longer than a start, or the orderly end of the process before, takes on a busy machine. */
const PATIENCE_SECONDS = 40;

export async function askNoted(home: string, command: ControlCommand): Promise<Contact | undefined> {
  const note = readNote(home);
  return note && ask(note, command);
}

/** Runs `work` if no process lives and none is being started, and keeps others from starting one meanwhile. */
export async function ifVacant(home: string, work?: () => Promise<void>): Promise<boolean> {
  const files = filesIn(ensureHome(home));
  const starting = await tryLock(files.startLock);
  if (!starting) return false;
  try {
    const life = await tryLock(files.lifeLock);
    if (!life) return false;
    try {
      fs.rmSync(files.note, { force: true });
    } finally {
      life.release();
    }
    await work?.();
    return true;
  } finally {
    starting.release();
  }
}

async function patiently<T>(
  home: string,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { controller, release } = linkedController(signal);
  const giveUp = (): void =>
    controller.abort(
      new AppError('unavailable', `The local coordinator did not answer within ${PATIENCE_SECONDS} s.`, {
        hint: `Read ${filesIn(home).log}. If the process that coordinator.json names is stuck, kill it and call again.`,
      }),
    );
  const timer = setTimeout(giveUp, PATIENCE_SECONDS * 1000);
  try {
    return await work(controller.signal);
  } finally {
    clearTimeout(timer);
    release();
  }
}

/** Gives the process a command, waiting out a start or an exit under way. Undefined if there is none. */
export function reach(
  home: string,
  command: ControlCommand,
  outer: AbortSignal,
): Promise<Contact | undefined> {
  return patiently(home, outer, async (signal) => {
    while (fs.existsSync(filesIn(home).lifeLock)) {
      const contact = await askNoted(home, command);
      if (contact || (await ifVacant(home))) return contact;
      await sleep(25, signal);
    }
    return undefined;
  });
}

/** Resolves once a process answers, which it starts if it must. */
export function ensureRunning(settings: Settings, outer: AbortSignal): Promise<void> {
  const { home } = settings;
  return patiently(home, outer, async (signal) => {
    const { launch } = await import('./launch.js');
    for (;;) {
      const hasLaunched = await ifVacant(home, () => launch(settings, signal));
      const contact = await askNoted(home, 'status');
      if (contact) return contact.hangUp();
      await sleep(hasLaunched ? 0 : 25, signal);
    }
  });
}
