import { createHash } from 'node:crypto';
import path from 'node:path';

export const worktreesIn = (home: string): string => path.join(home, 'worktrees');

/** The name of a session's worktree folder. A caller may choose the id, so it need not suit a folder or a branch. */
export function folderNameOf(sessionId: string): string {
  if (/^ses_[0-9a-f]{12}$/.test(sessionId)) return sessionId;
  return createHash('sha256').update(sessionId).digest('hex').slice(0, 16);
}

export const branchOf = (sessionId: string): string => `quarterdeck/${folderNameOf(sessionId)}`;

/** For a repository with a branch named `quarterdeck`, under which git can keep no others. */
export const flatBranchOf = (sessionId: string): string => branchOf(sessionId).replace('/', '-');

export const keptRefOf = (sessionId: string): string =>
  `refs/quarterdeck/discarded/${folderNameOf(sessionId)}`;

/** Apart from the work, since checking out an agent's ignored files would overwrite the user's own. */
export const extrasRefOf = (sessionId: string): string =>
  `refs/quarterdeck/extras/${folderNameOf(sessionId)}`;
