// The mounts of a session that works in the project itself.
import fs from 'node:fs';
import path from 'node:path';
import { AppError, writeFileAtomically } from '@quarterdeck/base';
import { shown } from '../git/file-names.js';
import { Git } from '../git/git.js';
import { isCheckout, placeOf } from '../git/repository.js';
import { shownGitSettings } from './git-settings.js';
import { type Machine, userHomesOf } from './machine.js';
import { hidden, isSystemFolder, type Mount, readable } from './mounts.js';
import { contains, isLink, makeFolderInside, realPathOf } from './paths.js';

/** How many sandboxes rely on each empty folder that stands in for a missing one. */
const placeholders = new Map<string, number>();

export interface Workplace {
  /** What it may write. */
  folder: string;
  mounts: Mount[];
  release(): void;
}

function refuseIfTooWide(folder: string, machine: Machine): void {
  const real = (file: string): string => realPathOf(file) ?? file;
  const [home, userHome] = [
    real(machine.home),
    userHomesOf(machine)
      .map(real)
      .find((each) => contains(folder, each)),
  ];
  const isWorktree = contains(path.join(home, 'worktrees'), path.dirname(folder));
  const exposed = userHome
    ? `your home folder ${userHome}`
    : contains(home, folder) && !isWorktree
      ? "Quarterdeck's own files"
      : isSystemFolder(folder) && "the system's folders";
  if (exposed)
    throw new AppError('forbidden', `A sandbox that may write ${folder} would expose ${exposed}.`, {
      hint: "Pass the project's own folder as project_dir. It must lie outside Quarterdeck's home folder.",
      reason: 'sandbox_too_wide',
    });
}

/** Keeps a folder from being made. git takes no notice of an empty one, even by the name of `.git`. */
function reserve(top: string, folder: string): () => void {
  makeFolderInside(top, folder);
  placeholders.set(folder, (placeholders.get(folder) ?? 0) + 1);
  return () => {
    const left = placeholders.get(folder)! - 1;
    if (left > 0) return void placeholders.set(folder, left);
    placeholders.delete(folder);
    try {
      fs.rmdirSync(folder);
    } catch {
      // Somebody has begun to use it.
    }
  };
}

interface GitParts {
  mounts: Mount[];
  /** The files and folders from which git takes programs, wherever they lie. */
  controls: string[];
  isDotenvTracked: boolean;
}

async function gitPartsOf(folder: string, machine: Machine, state: string): Promise<GitParts> {
  const place = await placeOf(machine.env, folder).catch(() => undefined);
  if (!place) return { mounts: [], controls: [], isDotenvTracked: false };
  const git = new Git({ cwd: folder, env: machine.env });
  const [paths, origins, settings, staged] = await Promise.all([
    git.with({ runsHooks: true }).lines('rev-parse', '--git-path', 'hooks', '--absolute-git-dir'),
    git.run('config', '--list', '-z', '--show-origin', '--name-only'),
    shownGitSettings(git),
    git.entries('ls-files', '--stage', '-z'),
  ]);
  const [hooks = '', own = ''] = paths;
  const { gitFolder, checkout } = place;
  const files = origins.split('\0').flatMap((entry) => /^file:(.+)/s.exec(entry)?.[1] ?? []);
  // From the index, which no sandbox can write. `git status` obeys a repository that it finds in any of them.
  const submodules = staged
    .filter((entry) => entry.startsWith('160000'))
    .map((entry) => path.join(folder, shown(entry.slice(entry.indexOf('\t') + 1))));
  const controls = [
    path.resolve(folder, hooks),
    ...files.map((file) => path.resolve(checkout, file)),
    ...submodules.map((submodule) => (isCheckout(submodule) ? path.join(submodule, '.git') : submodule)),
  ];
  const isDotenvTracked = staged.some((entry) => entry.endsWith('\t.env'));
  if (checkout !== folder) return { mounts: [], controls, isDotenvTracked };
  const config = path.join(state, 'git-config');
  writeFileAtomically(config, settings);
  const others = [
    'worktrees',
    'logs',
    'refs/quarterdeck',
    ...(own === gitFolder ? ['refs/heads/quarterdeck'] : []),
  ];
  const mounts: Mount[] = [
    ...[gitFolder, own].flatMap((each) => readable(each)),
    { kind: 'read', path: path.join(gitFolder, 'config'), from: config },
    ...hidden(others.map((name) => path.join(gitFolder, name))),
  ];
  return { mounts, controls: controls.filter((file) => !contains(gitFolder, file)), isDotenvTracked };
}

/** The folder is writable, apart from what git or the runner would later run or obey. */
export async function projectWorkplace(folder: string, machine: Machine, state: string): Promise<Workplace> {
  refuseIfTooWide(folder, machine);
  const git = await gitPartsOf(folder, machine, state);
  const isInside = (file: string): boolean => contains(folder, file) && file !== folder;
  const isThere = (file: string): boolean => isLink(file) || fs.existsSync(file);
  const obeyed = [...machine.settingsFiles, ...(machine.env.PATH ?? '').split(path.delimiter)]
    .filter((file) => path.isAbsolute(file))
    .map((file) => (isInside(path.resolve(file)) ? path.resolve(file) : (realPathOf(file) ?? file)));
  const controls = [...new Set([path.join(folder, '.git'), ...git.controls, ...obeyed])].filter(isInside);
  const missing = controls.filter((file) => placeholders.has(file) || !isThere(file));
  const releases = missing.map((file) => reserve(folder, file));
  const dotenv = path.join(folder, '.env');
  // A folder of that name is a Python environment.
  const isSecret = !git.isDotenvTracked && fs.lstatSync(dotenv, { throwIfNoEntry: false })?.isFile();
  return {
    folder,
    mounts: [
      { kind: 'write', path: folder },
      ...controls.map((file): Mount => ({ kind: 'read', path: file })),
      ...git.mounts,
      ...(isSecret ? [{ kind: 'hide', path: dotenv } as const] : []),
    ],
    release: () => releases.splice(0).forEach((release) => release()),
  };
}
