import { AppError, clip, messageOf, shellWord, unknownName } from '@quarterdeck/base';
import type { JobResult, JobSession } from '@quarterdeck/coordinator-protocol';
import { nameFiles } from '../git/file-names.js';
import { isTransportSetting } from '../git/guard.js';
import type { Repository } from '../git/repository.js';
import { adoptCommit, settleBranch } from '../worktrees/branches.js';
import { unresolvedFiles } from '../worktrees/merge-target.js';
import { currentRewrite, diffBaseOf } from '../worktrees/own-changes.js';
import { pushHookOf } from '../worktrees/push-hook.js';
import type { SessionWorktree, Work } from '../worktrees/session-worktree.js';
import { objectionToCaller } from './caller-rights.js';
import { checkDeliverable, commitOf, subjectOf, trailersOf } from './commit-work.js';
import { type JobContext, whyGone, withWorktree } from './job-context.js';
import { noPullRequest, openPullRequest } from './pull-request.js';

/** Only one that the repository has, so that a call cannot send the code to an address of its choice. */
async function chooseRemote({ git, place }: Repository, named: string | null | undefined): Promise<string> {
  const remotes = await git.lines('remote');
  const usual =
    (await git.ask('config', '--get', 'remote.pushDefault')) ??
    (remotes.length === 1 ? remotes[0]! : 'origin');
  if (remotes.includes(named ?? usual)) return named ?? usual;
  if (remotes.length > 0)
    throw unknownName(
      'remote',
      named ?? usual,
      remotes,
      `Pass one of these as remote: ${remotes.join(', ')}.`,
    );
  throw new AppError('not_configured', `${place.root} has no remote.`, {
    hint: 'Add one with `git remote add origin URL`, or merge with merge_agent_sessions.',
  });
}

async function checkPublishable(worktree: SessionWorktree, work: Work): Promise<void> {
  const { record, repository } = worktree;
  await checkDeliverable(worktree, work);
  const refuse = (message: string, hint: string): AppError =>
    new AppError('conflict', `${message} Nothing was pushed.`, { hint });
  const unresolved = unresolvedFiles(worktree, work);
  if (unresolved.length > 0)
    throw refuse(
      `Conflicts are still open in ${nameFiles(unresolved)}.`,
      'Resume the session to have them resolved.',
    );
  if (work.status.branch && work.status.branch === record.target)
    throw refuse(
      `The agent has switched to ${record.target} itself.`,
      'Resume the session to have its work put on a branch of its own.',
    );
  if (work.tree === (await repository.treeOf(await diffBaseOf(worktree, work))))
    throw refuse('The session has no changes.', 'Resume it for further work.');
  const rewrite = await currentRewrite(worktree, work);
  if (!rewrite) return;
  worktree.save({ isBehind: true });
  throw refuse(`${rewrite.reason}.`, 'Resume the session to bring it up to date, then review it again.');
}

/** Gives warnings. */
async function push(
  worktree: SessionWorktree,
  remote: string,
  branch: string,
  { shell }: JobContext,
): Promise<string[]> {
  const { record, repository } = worktree;
  const byHand = `git push ${shellWord(remote)} ${shellWord(branch)}`;
  const changed = repository.guarded.changed.filter(isTransportSetting);
  if (changed.length > 0)
    throw new AppError(
      'forbidden',
      `A push would run a program that was set after the session began, perhaps by its agent: ${changed.join(', ')}.`,
      {
        hint: `If the setting is your own, move it to your global git settings, or run \`${byHand}\`.`,
      },
    );
  const hook = await pushHookOf(repository);
  const runsHooks = hook === record.pushHook;
  const ref = `refs/heads/${branch}`;
  try {
    await repository.git
      .with({ runsHooks, signal: shell.signal, settings: [[`remote.${remote}.mirror`, 'false']] })
      .run('push', '--no-force', '--no-follow-tags', '--recurse-submodules=no', remote, `${ref}:${ref}`);
  } catch (cause) {
    shell.signal.throwIfAborted();
    const said = shell.redactor.mask(messageOf(cause), { byShape: true }).replace(/^hint:.*\n?/gm, '');
    const isBehind = /\[rejected\]/.test(said);
    throw new AppError(
      isBehind ? 'conflict' : 'upstream',
      `${branch} was not pushed to ${remote}: ${clip(said.trim(), 1000)}`,
      {
        hint: isBehind
          ? `The remote's branch has commits that this one lacks, and we never push by force. Have the agent merge ${remote}/${branch}, then publish again. If those are commits that you dropped, delete the remote's branch instead.`
          : `\`${byHand}\` must work on the runner's machine without asking for a password.`,
        cause,
      },
    );
  }
  return runsHooks || !hook
    ? []
    : ['The pre-push hook was not run, as it has changed since the session began.'];
}

export async function publish(
  session: JobSession,
  named: string | null | undefined,
  context: JobContext,
): Promise<JobResult<'publish'>> {
  const found = await context.worktrees.find(session);
  if (!found) throw whyGone(session);
  return withWorktree(found, session, context, async (worktree) => {
    const { record, repository } = worktree;
    const work = await worktree.read();
    if (!work) throw whyGone(session);
    await checkPublishable(worktree, work);
    const remote = await chooseRemote(repository, named);
    await settleBranch(worktree, work);
    const { branch, check, target } = record;
    const objection = await objectionToCaller(['git', 'push', remote, branch], repository, context);
    if (objection)
      throw new AppError('forbidden', `Your permissions do not let you push (${objection}).`, {
        hint: 'Leave it to a person, and name the session in your answer.',
      });
    const commit = await commitOf(worktree, work, session, context);
    await adoptCommit(worktree, work, commit);
    const warnings = await push(worktree, remote, branch, context);

    const verdict = !check
      ? 'was not checked'
      : check.content !== work.content
        ? 'has changed since it was checked'
        : check.passed
          ? undefined
          : 'failed its check';
    if (verdict && check) warnings.push(`What was pushed ${verdict}.`);
    const body = `An agent wrote this change. It ${verdict ?? 'passed its check'}.\n\n${trailersOf(session, context)}`;
    const denied = await objectionToCaller(['gh', 'pr', 'create'], repository, context);
    const { whyNone, ...opened } = denied
      ? noPullRequest(`Your permissions do not allow one (${denied}).`)
      : await openPullRequest(
          repository,
          { remote, head: branch, base: target, title: subjectOf(session, context), body },
          context,
        );
    if (whyNone) warnings.push(whyNone);
    return { branch, remote, commit, ...opened, warnings };
  });
}
