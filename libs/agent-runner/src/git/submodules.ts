import fs from 'node:fs';
import path from 'node:path';
import { clip, messageOf } from '@quarterdeck/base';
import { shown } from './file-names.js';
import { Git, type Setting } from './git.js';
import { guard, type Guarded } from './guard.js';
import { isCheckout, type Repository } from './repository.js';

/** An agent may have made a repository inside a worktree, so none of its settings is trusted. */
function guardNested(env: Record<string, string>, folder: string, { confinement }: Git): Promise<Guarded> {
  const place = { GIT_DIR: path.join(folder, '.git'), GIT_WORK_TREE: folder };
  return guard(new Git({ cwd: folder, env: { ...env, ...place }, confinement }), {}, folder);
}

/** It stays in the sandbox of the outer repository's git, if that has one. */
export const nestedGit = async (env: Record<string, string>, folder: string, outer: Git): Promise<Git> =>
  (await guardNested(env, folder, outer)).git;

/** Those that `.gitmodules` names. */
export async function declaredSubmodules(git: Git): Promise<{ name: string; folder: string }[]> {
  if (!fs.existsSync(path.join(git.cwd, '.gitmodules'))) return [];
  const listed = await git.ask(
    'config',
    '--file=.gitmodules',
    '-z',
    '--get-regexp',
    '^submodule\\..*\\.path$',
  );
  return (listed ?? '').split('\0').flatMap((entry) => {
    const [, name, folder] = /^submodule\.(.+)\.path\n(.+)$/s.exec(entry) ?? [];
    return name && folder ? [{ name, folder }] : [];
  });
}

async function submodulesOf(git: Git): Promise<{ name: string; folder: string }[]> {
  const declared = await declaredSubmodules(git);
  const staged = declared.length > 0 ? await git.entries('ls-files', '--stage', '-z') : [];
  const linked = staged
    .filter((entry) => entry.startsWith('160000'))
    .map((entry) => shown(entry).split('\t')[1]);
  return declared.filter(({ folder }) => linked.includes(folder));
}

interface Source {
  env: Record<string, string>;
  /** The user's checkout of the same repository. */
  checkout: string;
  signal: AbortSignal;
}

/** The user's own copy needs no network and no password, and may have commits that were never pushed. */
async function fill(
  git: Git,
  name: string,
  folder: string,
  { env, checkout, signal }: Source,
): Promise<void> {
  const update = (settings: Setting[]): Promise<string> =>
    git
      // Active for this call alone: --init would write to the settings that the user's checkout shares.
      .with({ signal, settings: [[`submodule.${name}.active`, 'true'], ...settings] })
      .run('submodule', '--quiet', 'update', '--checkout', '--', `:(literal)${folder}`);
  const [own, filled] = [path.join(checkout, folder), path.join(git.cwd, folder)];
  // git would run itself there, beyond our guard.
  const { changed } = isCheckout(filled) ? await guardNested(env, filled, git) : { changed: [] };
  if (changed.length > 0) throw new Error(`its settings name programs (${changed.join(', ')})`);
  if (isCheckout(own) && isCheckout(filled)) {
    const fetch = [
      'fetch',
      '--quiet',
      '--no-tags',
      '--no-recurse-submodules',
      own,
      '+HEAD:refs/remotes/checkout/HEAD',
    ];
    await (
      await nestedGit(env, filled, git)
    )
      .with({ signal })
      .run(...fetch)
      .catch(() => undefined);
  }
  if (!isCheckout(own) || isCheckout(filled)) return void (await update([]));
  const fromOwn: Setting[] = [
    [`submodule.${name}.url`, own],
    ['protocol.file.allow', 'always'],
  ];
  const failure = await update(fromOwn).then(
    () => undefined,
    (error: unknown) => ({ error }),
  );
  // The address may hold a password, and is of no use in a sandbox.
  const url =
    !git.confinement && (await new Git({ cwd: own, env }).ask('config', '--get', 'remote.origin.url'));
  if (url && isCheckout(filled)) await new Git({ cwd: filled, env }).run('config', 'remote.origin.url', url);
  // The user's copy may lack the commit.
  if (failure) await update([]);
}

/** A sandbox has no global settings, so a commit in a submodule would have no author. */
async function passOnIdentity(outer: Git, inner: Git): Promise<void> {
  for (const key of ['user.name', 'user.email'])
    await inner.run('config', key, await outer.run('config', key));
}

async function fillAll(git: Git, source: Source, skip: string[] = []): Promise<string[]> {
  const warnings: string[] = [];
  for (const { name, folder } of await submodulesOf(git)) {
    if (skip.includes(folder)) continue;
    try {
      await fill(git, name, folder, source);
      const inner = await nestedGit(source.env, path.join(git.cwd, folder), git);
      if (git.confinement && isCheckout(inner.cwd)) await passOnIdentity(git, inner);
      warnings.push(...(await fillAll(inner, { ...source, checkout: path.join(source.checkout, folder) })));
    } catch (error) {
      source.signal.throwIfAborted();
      warnings.push(
        `The submodule ${folder} could not be filled: ${clip(messageOf(error), 400)}. Run \`git submodule update --init --recursive\` in ${source.checkout}, and later worktrees take it from there.`,
      );
    }
  }
  return warnings;
}

/**
 * Checks out the submodules, and theirs. Gives a warning for each that stays empty.
 * @param skip Folders that are left as they are.
 */
export async function fillSubmodules(
  repository: Repository,
  git: Git,
  { signal, skip }: { signal: AbortSignal; skip?: string[] },
): Promise<string[]> {
  const { env, place } = repository;
  if (!git.confinement) return fillAll(git, { env, checkout: repository.source, signal }, skip);
  if (!fs.existsSync(path.join(git.cwd, '.gitmodules'))) return [];
  // An agent can write `.gitmodules`, so git is shown only the submodules that the user's checkout has.
  const own = (await submodulesOf(await repository.gitIn(place.root))).map(({ folder }) =>
    path.join(place.root, folder),
  );
  const confinement = git.confinement.alsoReading([path.join(place.gitFolder, 'modules'), ...own]);
  return fillAll(git.with({ confinement }), { env, checkout: place.root, signal }, skip);
}
