import fs from 'node:fs';
import path from 'node:path';
import { AppError, clip, isAppError, makeFolder, messageOf } from '@quarterdeck/base';
import type { JobRequest, JobResult, JobSession } from '@quarterdeck/coordinator-protocol';
import { removeCheckout } from '../git/checkouts.js';
import { GitError } from '../git/git.js';
import {
  privateFolderOf,
  readPrivateRecord,
  recordFileOf,
  removePrivate,
  removeState,
} from '../sandbox/private-records.js';
import { isRefusedPack } from '../sandbox/take-pack.js';
import { deleteOwnBranch } from '../worktrees/branches.js';
import { extrasRefOf, folderNameOf, keptRefOf } from '../worktrees/names.js';
import { describeWorktree } from '../worktrees/own-changes.js';
import type { SessionWorktree } from '../worktrees/session-worktree.js';
import { subjectOf, trailersOf } from './commit-work.js';
import { type JobContext, withWorktree } from './job-context.js';
import { keepWork, moveAside } from './keep-work.js';
import { stateOf } from './list.js';

type Discarded = JobResult<'discard'>;

/** Beside the worktrees, so that moving a file there is a rename. */
const keptFolderOf = (worktree: string): string =>
  path.join(
    worktree,
    '../../kept',
    `${path.basename(worktree)}-${new Date().toISOString().replace(/\D/g, '').slice(0, 17)}`,
  );

/** For a folder that git no longer knows. Without git, nothing tells the work from the rest. */
function keepWhole(folder: string): Pick<Discarded, 'kept_folder' | 'warnings'> {
  if (!fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return { warnings: [] };
  const kept_folder = keptFolderOf(folder);
  makeFolder(path.dirname(kept_folder), 0o700);
  fs.renameSync(folder, kept_folder);
  return {
    kept_folder,
    warnings: [`git no longer knew ${folder} as a worktree, so it was moved whole.`],
  };
}

function checkUnlocked({ gitFolder, record }: SessionWorktree): void {
  if (gitFolder && fs.existsSync(path.join(gitFolder, 'locked')))
    throw new AppError('conflict', `Somebody has locked the worktree ${record.path}.`, {
      hint: 'Unlock it with `git worktree unlock`, then discard it again.',
    });
}

async function discardWorktree(
  worktree: SessionWorktree,
  session: JobSession,
  onlyIfMerged: boolean,
  context: JobContext,
): Promise<Discarded> {
  const { record, repository, gitFolder } = worktree;
  const ref = keptRefOf(session.session_id);
  const work = await worktree.read();
  if (onlyIfMerged && work && (await stateOf(worktree, work)) !== 'merged')
    throw new AppError('conflict', `Session ${session.session_id} has work that is not merged.`, {
      hint: 'Merge it, or discard it.',
    });
  checkUnlocked(worktree);
  const described = await describeWorktree(worktree, work);
  const tip = await repository.tipOf(record.ownBranch);
  const message = `Discarded: ${subjectOf(session, context)}\n\n${trailersOf(session, context)}`;
  const aside = work && (await keepWork(worktree, work, message));

  const result: Discarded = {
    ref: (await repository.commitAt(ref)) ? ref : null,
    removed: work !== undefined,
    warnings: [],
  };
  const extrasRef = extrasRefOf(session.session_id);
  if (await repository.commitAt(extrasRef)) result.extras_ref = extrasRef;
  const kept_folder = keptFolderOf(record.path);
  if (!gitFolder && !record.isBeingMade) Object.assign(result, keepWhole(record.path));
  else if (aside && (await moveAside(worktree, aside, kept_folder))) result.kept_folder = kept_folder;
  const left = await removeCheckout(record.project.gitFolder, record.path);
  // Without its worktree nothing has looked for a stash or other branches in it.
  if (gitFolder) await removePrivate(repository.machine, record.path);
  else fs.rmSync(recordFileOf(repository.machine, record.path), { force: true });
  if (left) result.warnings.push(`Some files could not be deleted, and remain in ${left}.`);
  if (tip && !(await deleteOwnBranch(worktree, tip)))
    result.warnings.push(`The branch ${record.ownBranch} stays, as it is checked out elsewhere.`);
  if (described.branch !== record.ownBranch && work)
    result.warnings.push(`The branch ${described.branch} stays, as we did not make it.`);
  worktree.forget();
  // Without work, its files and branch were removed by hand, which the coordinator does not know yet.
  const last = work ? { ...described, kept_ref: ref } : session.worktree;
  if (last)
    context.progress({
      worktrees: [{ session_id: session.session_id, worktree: { ...last, removed: true } }],
    });
  return result;
}

/** Where git cannot take a sandbox's work in, its files and its repository are kept as they are. */
async function discardUnreadable(
  worktree: SessionWorktree,
  session: JobSession,
  context: JobContext,
  error: unknown,
): Promise<Discarded> {
  const { path: folder } = worktree.record;
  const { machine } = worktree.repository;
  if (!(isRefusedPack(error) || error instanceof GitError) || !readPrivateRecord(machine, folder))
    throw error;
  checkUnlocked(worktree);
  const { kept_folder } = keepWhole(folder);
  const keptRepository = `${kept_folder ?? keptFolderOf(folder)}.git`;
  makeFolder(path.dirname(keptRepository), 0o700);
  fs.renameSync(privateFolderOf(machine, folder), keptRepository);
  await removePrivate(machine, folder);
  const result = await discardWorktree(worktree, session, false, context);
  const cause = isRefusedPack(error) ? 'git refuses it' : clip(messageOf(error), 300);
  const warning = `Not all of the sandbox's work could be taken in (${cause}), so its files were moved whole, and its repository to ${keptRepository}. Run no git in there, as its settings are the agent's.`;
  return { ...result, kept_folder, warnings: [warning, ...result.warnings] };
}

async function removeWorktree(
  session: JobSession,
  onlyIfMerged: boolean,
  context: JobContext,
): Promise<Discarded> {
  const { worktrees } = context;
  const { session_id, worktree: stored } = session;
  try {
    const found = await worktrees.find(session);
    if (found)
      return await withWorktree(found, session, context, (worktree) =>
        discardWorktree(worktree, session, onlyIfMerged, context).catch((error: unknown) => {
          if (onlyIfMerged) throw error;
          return discardUnreadable(worktree, session, context, error);
        }),
      );
    if (session.is_busy)
      throw new AppError('conflict', `Session ${session_id} is still at work.`, {
        hint: 'Stop it, then discard it.',
      });
    return { ref: null, removed: false, warnings: [] };
  } catch (error) {
    if (!isAppError(error) || error.reason !== 'repository_gone' || onlyIfMerged || session.is_busy)
      throw error;
    const folder =
      worktrees.records.read(session_id)?.path ?? path.join(worktrees.root, folderNameOf(session_id));
    const kept = keepWhole(folder);
    worktrees.records.remove(session_id);
    if (stored) context.progress({ worktrees: [{ session_id, worktree: { ...stored, removed: true } }] });
    return { ref: null, removed: kept.kept_folder !== undefined, ...kept };
  }
}

/** Removes a session's worktree and branch, once a ref keeps the work. */
export async function discard(
  session: JobSession,
  { only_if_merged, runner_id }: Extract<JobRequest, { kind: 'discard' }>,
  context: JobContext,
): Promise<Discarded> {
  const result = await removeWorktree(session, only_if_merged, context);
  // A request names a runner only for a deleted session. Any other may be resumed, and needs its conversation.
  if (runner_id)
    await removeState(context.worktrees.machine, session.session_id).catch((error: unknown) =>
      result.warnings.push(`Some of its sandbox's files remain: ${clip(messageOf(error), 300)}`),
    );
  return result;
}
