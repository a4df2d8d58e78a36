import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { AppError, Deadline, type Environment, findProgram, pollUntil, systemCode } from '@quarterdeck/base';
import { parseAddress, type ProcessInfo, SupervisordClient } from '@quarterdeck/supervisord-client';
import { SERVER_SETTINGS } from '../settings.js';
import type { DemoBackend } from './demo-backend.js';
import type { Launcher } from './launcher.js';

function findSupervisord({ root, env }: Launcher): string {
  const program =
    findProgram('supervisord', env.PATH) ?? findProgram(path.join(root, '.tools/bin/supervisord'));
  if (program) return program;
  throw new AppError('not_configured', 'supervisord is not installed.', {
    hint: 'Install it (`apt install supervisor`, `pipx install supervisor`), or set SUPERVISORD_URL.',
  });
}

/** The daemon writes its socket and logs beside its config, and tools may change that config. */
export function copyExamples(root: string, env: Environment): string {
  let folder: string | undefined;
  try {
    folder = fs.mkdtempSync(path.resolve(env.TMPDIR || os.tmpdir(), 'quarterdeck-'));
    fs.cpSync(path.join(root, 'examples'), folder, { recursive: true });
    return folder;
  } catch (error) {
    if (folder) fs.rmSync(folder, { recursive: true, force: true });
    throw new AppError(
      'unavailable',
      `examples/ cannot be copied to a temporary folder (${systemCode(error)}).`,
      {
        hint: 'Set TMPDIR to a folder that you may write, on a disk with free space.',
        cause: error,
      },
    );
  }
}

/** Resolves once the daemon answers and each of its programs is running or has failed. */
async function untilSettled(address: string, signal: AbortSignal): Promise<void> {
  const client = new SupervisordClient(parseAddress(address)!);
  const isSettled = (processes?: ProcessInfo[]): boolean =>
    processes?.every(({ state }) => ['RUNNING', 'FATAL', 'EXITED'].includes(state)) ?? false;
  const read = (): Promise<ProcessInfo[] | undefined> => client.listProcesses(signal).catch(() => undefined);
  try {
    await pollUntil(read, isSettled, { deadline: Deadline.NEVER, signal, intervalMs: 100 });
  } finally {
    await client.close();
  }
}

/** supervisord sleeps for a second after each group that it stops, unless a connection wakes it. */
function wakeDaemon(socket: string): void {
  const connection = net.connect(socket, () => connection.destroy());
  connection.on('error', () => undefined);
}

/** Starts a private, real supervisord that runs the programs in examples/. */
export async function startExampleDaemon(launcher: Launcher): Promise<DemoBackend> {
  launcher.signal.throwIfAborted();
  const folder = copyExamples(launcher.root, launcher.env);
  launcher.onClose(() => fs.rmSync(folder, { recursive: true, force: true }));
  return startDaemonIn(folder, launcher, launcher.env.HOME);
}

/** The same in a copy of examples/ that the caller owns. */
export async function startDaemonIn(
  folder: string,
  launcher: Launcher,
  HOME: string | undefined,
): Promise<DemoBackend> {
  const program = findSupervisord(launcher);
  const config = path.join(folder, 'supervisord.conf');
  const socket = path.join(folder, 'supervisor.sock');
  // Its programs inherit its environment, so it gets none of the user's secrets.
  const { PATH, LANG, TZ, PYTHONPATH } = launcher.env;
  const daemon = launcher.spawn({
    name: 'supervisord',
    command: [program, '--nodaemon', '--configuration', config],
    env: { PATH, HOME, LANG, TZ, PYTHONPATH },
    watchParentBy: 'shell',
    wake: () => wakeDaemon(socket),
    hint: 'Check that `supervisord --version` works and that TMPDIR is a short path, or set SUPERVISORD_URL.',
  });
  const address = `unix://${socket}`;
  await daemon.waitForStart((signal) => untilSettled(address, signal));
  // The user's folder belongs to their real daemon. Without one, adding programs stays switched off.
  const programs = launcher.settings.get(SERVER_SETTINGS.programsFolder) && {
    SUPERVISORD_PROGRAMS_DIR: path.join(folder, 'conf.d'),
  };
  return {
    kind: 'example',
    address,
    env: {
      SUPERVISORD_URL: address,
      SUPERVISORD_CONFIG: config,
      SUPERVISORD_HOSTS: '',
      SUPERVISORD_PROBES: '',
      ...programs,
    },
  };
}
