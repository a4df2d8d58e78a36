import fs from 'node:fs';
import path from 'node:path';
import { parseJson, readTextIfExists } from '@quarterdeck/base';
import * as z from 'zod';
import { deleteFolder } from '../git/delete-folder.js';
import { folderNameOf } from '../worktrees/names.js';
import type { Machine } from './machine.js';

/** What the runner knows of a checkout's private repository. No sandbox sees it. */
const PrivateRecord = z.object({
  checkout: z.string(),
  /** git's folder for the checkout, in whose place the sandbox has the private repository. */
  admin: z.string(),
  /** The user's branch that follows the sandbox's HEAD. */
  branch: z.string().optional(),
  /** Where the two last agreed. */
  head: z.string(),
  /** The unfinished merge or the like that both last had, with a hash of the sandbox's HEAD and index then. */
  unfinished: z.object({ marks: z.string(), hash: z.string() }).optional(),
});
export type PrivateRecord = z.output<typeof PrivateRecord>;

type Home = Pick<Machine, 'home'>;

export function sandboxesIn({ home }: Home): string {
  return path.join(fs.existsSync(home) ? fs.realpathSync(home) : home, 'sandboxes');
}

/** Holds a session's private repository, and the home and temporary folders of its agent and its commands. */
export const stateOfSession = (machine: Home, sessionId: string): string =>
  path.join(sandboxesIn(machine), folderNameOf(sessionId));

/** A worktree's folder is named after its session, and so is the state of that session's sandbox. */
export const stateOfCheckout = (machine: Home, checkout: string): string =>
  path.join(sandboxesIn(machine), path.basename(checkout));

export const privateFolderOf = (machine: Home, checkout: string): string =>
  path.join(stateOfCheckout(machine, checkout), 'git');

export const recordFileOf = (machine: Home, checkout: string): string =>
  `${privateFolderOf(machine, checkout)}.json`;

/** Undefined for a checkout that is in no sandbox. */
export function readPrivateRecord(machine: Home, checkout: string): PrivateRecord | undefined {
  const text = readTextIfExists(recordFileOf(machine, checkout));
  const record = text === undefined ? undefined : PrivateRecord.safeParse(parseJson(text)).data;
  return record?.checkout === checkout ? record : undefined;
}

/** For a checkout that has been removed. The agent's own state stays, for a resume. */
export async function removePrivate(machine: Home, checkout: string): Promise<void> {
  if (!readPrivateRecord(machine, checkout)) return;
  fs.rmSync(recordFileOf(machine, checkout));
  for (const name of ['git', 'commands'])
    await deleteFolder(path.join(stateOfCheckout(machine, checkout), name)).catch(() => undefined);
}

/**
 * For a session that nobody will resume: its conversation and its copy of the login go. A repository that is
 * still there may have a stash or branches that exist nowhere else, so it stays.
 */
export async function removeState(machine: Home, sessionId: string): Promise<void> {
  const state = stateOfSession(machine, sessionId);
  if (!fs.existsSync(state)) return;
  const names = fs.readdirSync(state);
  const disposable = names.filter((name) => name !== 'git' && name !== 'git.json');
  if (disposable.length === names.length) return deleteFolder(state);
  for (const name of disposable) await deleteFolder(path.join(state, name));
}
