import { AppError } from '@quarterdeck/base';
import { Git } from '../git/git.js';
import type { ProjectPlace, Repository } from '../git/repository.js';
import { branchOf, flatBranchOf } from './names.js';

export interface StartPoint {
  base: string;
  /** The branch to merge into. Undefined if the base lies on none that the user is likely to mean. */
  target: string | undefined;
  isBaseOnTarget: boolean;
}

/** Resolves a start's `base` in the checkout that the project is in. By default it is that one's HEAD. */
export async function startPointOf(
  repository: Repository,
  { checkout }: ProjectPlace,
  named = 'HEAD',
): Promise<StartPoint> {
  const git = new Git({ cwd: checkout, env: repository.env });
  const [base, full, current] = await Promise.all([
    git.ask('rev-parse', '-q', '--verify', `${named}^{commit}`).catch(() => undefined),
    git.run('rev-parse', '-q', '--verify', '--symbolic-full-name', named).catch(() => ''),
    named === 'HEAD' ? undefined : git.run('branch', '--show-current'),
  ]);
  if (!base && named === 'HEAD') throw new Error('it has no commit yet');
  if (!base)
    throw new AppError('not_found', `The base "${named}" is no branch, tag or commit there.`, {
      hint: `Name one that is. A branch that only a remote has is called like origin/${named}, once it has been fetched.`,
    });
  if (full.startsWith('refs/heads/'))
    return { base, target: full.slice('refs/heads/'.length), isBaseOnTarget: true };
  if (full.startsWith('refs/remotes/')) {
    const local = full.split('/').slice(3).join('/');
    return { base, target: (await repository.tipOf(local)) && local, isBaseOnTarget: false };
  }
  return {
    base,
    target: current && (await repository.isAncestor(base, `refs/heads/${current}`)) ? current : undefined,
    isBaseOnTarget: true,
  };
}

export async function defaultBranchOf(repository: Repository, sessionId: string): Promise<string> {
  const [usual, flat] = [branchOf(sessionId), flatBranchOf(sessionId)];
  return (await repository.tipOf('quarterdeck')) || (await repository.tipOf(flat)) ? flat : usual;
}

/** @param leftAt Where the session itself left the branch, if it did. */
export async function checkNewBranch(repository: Repository, branch: string, leftAt?: string): Promise<void> {
  const isValid = (await repository.git.ask('check-ref-format', `refs/heads/${branch}`)) !== undefined;
  if (!isValid || branch === 'HEAD' || branch === '@' || branch.startsWith('refs/'))
    throw new AppError('invalid_input', `"${branch}" cannot be the name of a branch.`, {
      hint: 'Choose one such as fix/login, without spaces, "..", "~", "^", ":", "?", "*" or "[".',
    });
  const tip = await repository.tipOf(branch);
  if (!tip || (tip === leftAt && (await repository.checkoutsOn(branch)).length === 0)) return;
  throw new AppError('conflict', `The branch ${branch} exists already.`, {
    hint: 'Choose a new name. To start from that branch, pass it as base.',
  });
}
