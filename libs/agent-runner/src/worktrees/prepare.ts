// Runs the copy, the set-up and the check in a session's worktree, and tells their files from the agent's.
import path from 'node:path';
import type { CommandResult } from '@quarterdeck/coordinator-protocol';
import { signatureOf } from '../git/file-names.js';
import { filesBelow, statusOf } from '../git/status.js';
import { copyFiles } from './copy.js';
import type { Recipe, Step } from './recipe.js';
import type { SessionWorktree } from './session-worktree.js';

export type RunStep = (
  name: 'setup' | 'check',
  step: { command: string; cwd: string; seconds: number },
) => Promise<CommandResult>;

const MAX_REMEMBERED_TIMES = 200;

export const placed = (
  { command, prefix }: Step,
  folder: string,
  { seconds }: Recipe,
): Parameters<RunStep>[1] => ({
  command,
  cwd: path.resolve(folder, prefix),
  seconds,
});

/** Notes when something of ours wrote in the worktree. */
export async function timed<T>(worktree: SessionWorktree, work: () => Promise<T>): Promise<T> {
  const from = Date.now();
  try {
    return await work();
  } finally {
    const times = [...worktree.record.commandTimes, [from, Date.now()] satisfies [number, number]];
    // The first is the set-up, which made most of the files.
    worktree.record.commandTimes = times.filter(
      (_, at) => at < 2 || at >= times.length - MAX_REMEMBERED_TIMES,
    );
  }
}

/** @param mayEdit Whether a change to a tracked file is a by-product too, as a lock file's is before any work. */
async function notingByproducts<T>(
  worktree: SessionWorktree,
  mayEdit: boolean,
  work: () => Promise<T>,
): Promise<T> {
  const { record } = worktree;
  const changedFiles = async (): Promise<{ name: string; state: string }[]> => {
    const git = await worktree.git();
    const { files, repositories } = await statusOf(git);
    return [...files, ...(await filesBelow(git, repositories)).files.map((name) => ({ name, state: '??' }))];
  };
  const isOurs = worktree.isOursFilter();
  const before = record.isUnused ? [] : await changedFiles();
  const agents = new Set(before.filter(({ name, state }) => !isOurs(name, state)).map(({ name }) => name));
  // Merging the target undoes our edits to tracked files, and they are no more work when they are made again.
  const earlier = new Set([...before.map(({ name }) => name), ...record.byproducts.map(([name]) => name)]);
  try {
    return await timed(worktree, work);
  } finally {
    await worktree.rereadSettings();
    const byproducts = (await changedFiles())
      .filter(({ name, state }) => !agents.has(name) && (mayEdit || state === '??' || earlier.has(name)))
      .map(({ name }): [string, string] => [name, signatureOf(record.path, name)]);
    worktree.save({ byproducts });
  }
}

/** Copies and sets up, unless that has been done. Gives the set-up's result if it failed. */
export async function prepare(
  worktree: SessionWorktree,
  recipe: Recipe,
  { run, warn }: { run: RunStep; warn: (warnings: string[]) => void },
): Promise<CommandResult | undefined> {
  const { record, repository } = worktree;
  const preparedWith = JSON.stringify([recipe.copy.patterns, recipe.setup?.command]);
  if (record.preparedWith === preparedWith || (recipe.copy.patterns.length === 0 && !recipe.setup))
    return undefined;
  const result = await notingByproducts(worktree, record.isUnused, async () => {
    const { ignored, warnings } = await copyFiles(repository, recipe.copy, record.path);
    warn(warnings);
    const copied = ignored.map((name): [string, string] => [name, signatureOf(record.path, name)]);
    worktree.save({ copied: [...new Map([...record.copied, ...copied])] });
    return recipe.setup && run('setup', placed(recipe.setup, record.path, recipe));
  });
  if (result && !result.passed) return result;
  worktree.save({ preparedWith });
  return undefined;
}

export function runCheck(
  worktree: SessionWorktree,
  recipe: Recipe,
  check: Step,
  run: RunStep,
): Promise<CommandResult> {
  return notingByproducts(worktree, false, () => run('check', placed(check, worktree.record.path, recipe)));
}
