import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { AppError, systemCode } from '@quarterdeck/base';
import { openSettings } from '../context.js';
import { findOnPath } from '../programs.js';
import type { Session } from './session.js';
import type { StandIn } from './stand-in.js';

function findSupervisord({ root, env }: Session): string {
  const program = findOnPath('supervisord', env, path.join(root, '.tools/bin'));
  if (program) return program;
  throw new AppError('not_configured', 'supervisord is not installed.', {
    hint: 'Install it (`apt install supervisor`, `pipx install supervisor`), or set SUPERVISORD_URL.',
  });
}

/** The daemon writes its socket and logs beside its config, and tools may change that config. */
function copyExamples(session: Session): string {
  try {
    const folder = fs.mkdtempSync(path.join(session.env.TMPDIR || os.tmpdir(), 'quarterdeck-'));
    session.onClose(() => fs.rmSync(folder, { recursive: true, force: true }));
    fs.cpSync(path.join(session.root, 'examples'), folder, { recursive: true });
    return folder;
  } catch (error) {
    throw new AppError(
      'unavailable',
      `examples/ cannot be copied to a temporary folder (${systemCode(error)}).`,
      {
        hint: 'Set TMPDIR to a folder that you may write.',
        cause: error,
      },
    );
  }
}

/** Reads the daemon's log, and gives true once each program that it spawned is running or has failed. */
function settling(): (line: string) => true | undefined {
  const starting = new Set<string>();
  return (line) => {
    const [, event, name = ''] = / (spawned|success|exited): '?([^\s']+)/.exec(line) ?? [];
    if (event === 'spawned') starting.add(name);
    else if (starting.delete(name) && starting.size === 0) return true;
    return undefined;
  };
}

/** Starts a private, real supervisord that runs the programs in examples/. */
export async function startExampleDaemon(session: Session): Promise<StandIn> {
  session.signal.throwIfAborted();
  const program = findSupervisord(session);
  const folder = copyExamples(session);
  const config = path.join(folder, 'supervisord.conf');
  // Its programs inherit its environment, so it gets none of the user's secrets.
  const { PATH, HOME, LANG, TZ, PYTHONPATH } = session.env;
  const daemon = session.spawn({
    name: 'supervisord',
    command: [program, '--nodaemon', '--configuration', config],
    env: { PATH, HOME, LANG, TZ, PYTHONPATH },
    tether: 'shell',
    hint: 'Check that `supervisord --version` works and that TMPDIR is a short path, or set SUPERVISORD_URL.',
  });
  await daemon.waitFor(settling());
  const address = `unix://${path.join(folder, 'supervisor.sock')}`;
  // The user's folder belongs to their real daemon. Without one, adding programs stays switched off.
  const programs = openSettings(session.env).get('SUPERVISORD_PROGRAMS_DIR') && {
    SUPERVISORD_PROGRAMS_DIR: path.join(folder, 'conf.d'),
  };
  return {
    kind: 'example',
    address,
    env: { SUPERVISORD_URL: address, SUPERVISORD_CONFIG: config, SUPERVISORD_HOSTS: '', ...programs },
  };
}
