// Makes the repository that a checkout has in its sandbox, before any agent can write there.
import fs from 'node:fs';
import path from 'node:path';
import { AppError, expandPath, makeFolder, writeFileAtomically } from '@quarterdeck/base';
import type { Repository } from '../git/repository.js';
import { refuseFilteredFiles, requiredFilters } from './filters.js';
import { shownGitSettings } from './git-settings.js';
import type { Machine } from './machine.js';
import { passOverSubmodules } from './outside-index.js';
import { type PrivateRecord, privateFolderOf, recordFileOf } from './private-records.js';

/** These tie git's folder for a worktree to the user's repository. */
const LINKING_FILES = ['commondir', 'gitdir', 'locked', 'config.worktree'];

function refuseUnsupported({ gitFolder, root }: Repository['place']): void {
  const feature = fs.existsSync(path.join(gitFolder, 'lfs/objects'))
    ? 'Git LFS'
    : fs.existsSync(path.join(gitFolder, 'reftable')) && 'the reftable format';
  if (feature)
    throw new AppError(
      'not_configured',
      `${root} uses ${feature}, which a sandboxed worktree cannot carry.`,
      {
        hint: 'Start the session without worktree, or without sandbox.',
      },
    );
}

/** For a checkout that is at `head`, on `branch` unless it is detached. */
export async function createPrivate(
  repository: Repository,
  machine: Machine,
  { checkout, branch, head }: Pick<PrivateRecord, 'checkout' | 'branch' | 'head'>,
): Promise<void> {
  const { gitFolder } = repository.place;
  refuseUnsupported(repository.place);
  const admin = repository.gitFolderOf(checkout)!;
  const { filters } = repository.guarded;
  const inCheckout = repository.git.with({
    cwd: checkout,
    env: { GIT_DIR: admin, GIT_WORK_TREE: checkout },
  });
  const [settings, ignoreFile] = await Promise.all([
    shownGitSettings(repository.git, requiredFilters(filters)),
    repository.git.ask('config', '--path', '--get', 'core.excludesFile'),
    refuseFilteredFiles(inCheckout, filters),
  ]);
  const folder = privateFolderOf(machine, checkout);
  makeFolder(path.dirname(folder), 0o700);
  // Its worktree was deleted by hand, and its stash or other branches may exist nowhere else.
  if (fs.existsSync(folder)) fs.renameSync(folder, `${folder}-${Date.now()}`);
  fs.cpSync(admin, folder, {
    recursive: true,
    preserveTimestamps: true,
    filter: (file) => !LINKING_FILES.includes(path.relative(admin, file)),
  });
  if (fs.existsSync(path.join(checkout, '.gitmodules'))) await passOverSubmodules(inCheckout);
  const bytesOf = (file: string): Buffer => (fs.existsSync(file) ? fs.readFileSync(file) : Buffer.alloc(0));
  const usersIgnore =
    ignoreFile ?? expandPath(`${machine.env.XDG_CONFIG_HOME || '~/.config'}/git/ignore`, machine.env);
  const files = {
    config: settings,
    'objects/info/alternates': `${path.join(gitFolder, 'objects')}\n`,
    'info/exclude': Buffer.concat([
      bytesOf(usersIgnore),
      Buffer.from('\n'),
      bytesOf(`${gitFolder}/info/exclude`),
    ]),
    'info/attributes': bytesOf(`${gitFolder}/info/attributes`),
    ...(fs.existsSync(`${gitFolder}/shallow`) && { shallow: bytesOf(`${gitFolder}/shallow`) }),
    ...(branch && { [`refs/heads/${branch}`]: `${head}\n` }),
  };
  makeFolder(path.join(folder, 'refs'));
  for (const [name, content] of Object.entries(files)) {
    makeFolder(path.dirname(path.join(folder, name)));
    fs.writeFileSync(path.join(folder, name), content);
  }
  const record: PrivateRecord = { checkout, admin, branch, head };
  writeFileAtomically(recordFileOf(machine, checkout), JSON.stringify(record));
}
