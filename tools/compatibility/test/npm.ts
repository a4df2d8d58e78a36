import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { temporaryFolder } from '@quarterdeck/testing';
import { today } from './recorded.js';

export const SLOW = 1_500_000;

export const execute = (command: string, args: string[], options = {}) =>
  promisify(execFile)(command, args, { maxBuffer: 2 ** 26, ...options });

/**
 * A user's shell: with their registry, and without what `npm run` adds about this checkout. SQLite's install
 * script takes the addon that set-up kept, as it would take a download. Nothing may compile.
 */
export function shellEnvironment(PATH = process.env.PATH) {
  const isThisRuns =
    /^(npm_(package|lifecycle|config_(local_prefix|prefix|global_prefix|save_exact))|NODE_ENV)/;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !isThisRuns.test(name)));
  // npm writes thousands of small files, and with more threads spends a fifth of its time on waking them.
  const thrift = { UV_THREADPOOL_SIZE: '1', npm_config_prefer_offline: 'true' };
  return { ...env, ...thrift, PATH, CC: 'false', CXX: 'false' };
}

export const npm = (args: string[], { cwd = temporaryFolder(), PATH = process.env.PATH } = {}) =>
  execute('npm', args, { cwd, env: shellEnvironment(PATH) });

/** Packs the bins that are built already. Packing with a build is part of the install from git. */
export async function packToday(folder = temporaryFolder()): Promise<string> {
  const flags = ['--ignore-scripts', '--json', `--pack-destination=${folder}`];
  const [{ filename }] = JSON.parse((await npm(['pack', ...flags], { cwd: today.root })).stdout);
  return path.join(folder, filename);
}

export async function packRelease(commit: string): Promise<string> {
  const script = path.join(today.root, 'tools/setup/pack-release.mjs');
  return (await execute(process.execPath, [script, commit], { env: shellEnvironment() })).stdout.trim();
}
