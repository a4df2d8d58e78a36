import { execFile, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { AppError, type Environment, findProgram, messageOf } from '@quarterdeck/base';

const GIT_CONFIG = '[user]\n\tname = Quarterdeck demo\n\temail = demo@example.com\n';

/** It waits for its input to close, which also happens if we are killed. */
const SWEEP = 'read -r _; folder=$1; shift; "$@" local stop --force; command -p rm -rf -- "$folder"';

/** Stops the demo's coordinator and removes its folder: when the result is called, or when this process ends. */
export function sweepAtExit(folder: string, orchestrator: string, env: Environment): () => Promise<void> {
  const sweeper = spawn('/bin/sh', ['-c', SWEEP, 'sh', folder, process.execPath, orchestrator], {
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  const ended = new Promise((resolve) => sweeper.on('close', resolve).on('error', resolve));
  return async () => {
    sweeper.stdin.destroy();
    await ended;
  };
}

/** Lays examples/demo over a copy of examples/, and makes its shop a repository. The folder is `HOME` to git. */
export async function fillFolder(folder: string, env: Environment): Promise<void> {
  if (!findProgram('git', env.PATH))
    throw new AppError('not_configured', 'The demo needs git, which is not installed.', {
      hint: 'Install git 2.38 or later, or run without --demo.',
    });
  fs.cpSync(path.join(folder, 'demo'), folder, { recursive: true });
  fs.rmSync(path.join(folder, 'demo'), { recursive: true });
  fs.writeFileSync(path.join(folder, '.gitconfig'), GIT_CONFIG);
  // A version manager's shim for `node` would look for its versions in the demo's HOME.
  fs.mkdirSync(path.join(folder, 'bin'));
  fs.symlinkSync(process.execPath, path.join(folder, 'bin/node'));
  const commands = [
    ['init', '--initial-branch=main'],
    ['add', '.'],
    ['commit', '-m', 'Write a receipt for each order'],
    // So that a session can be published.
    ['clone', '--bare', '.', '../origin.git'],
    ['remote', 'add', 'origin', path.join(folder, 'origin.git')],
  ];
  try {
    for (const args of commands)
      await promisify(execFile)('git', args, { cwd: path.join(folder, 'shop'), env });
  } catch (error) {
    throw new AppError('unavailable', `The sample repository cannot be made: ${messageOf(error).trim()}`, {
      hint: 'Check that `git --version` gives 2.38 or later.',
      cause: error,
    });
  }
}
