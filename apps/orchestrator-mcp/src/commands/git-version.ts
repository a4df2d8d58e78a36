import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { type Check, findProgram, type Settings } from '@quarterdeck/base';

/** It brought `git merge-tree --write-tree`, which merges without a checkout. */
const [MAJOR, MINOR] = [2, 38];

/** Warns of a git that is too old to merge, and has nothing to say otherwise. */
export async function checkGit({ env: { PATH } }: Settings, signal: AbortSignal): Promise<Check[]> {
  const git = findProgram('git', PATH);
  if (!git) return [];
  const { stdout } = await promisify(execFile)(git, ['--version'], {
    env: { PATH },
    signal,
    timeout: 5000,
  }).catch(() => ({ stdout: '' }));
  const [version, major, minor] = /(\d+)\.(\d+)\S*/.exec(stdout) ?? [];
  if (!version || (Number(major) - MAJOR || Number(minor) - MINOR) >= 0) return [];
  const detail = `${git} is version ${version}; merging sessions needs ${MAJOR}.${MINOR} or later`;
  return [{ name: 'git', status: 'warning', detail, repair: 'Install a newer git.' }];
}
