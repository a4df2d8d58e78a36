import { type Principal, visibleOwner } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import { noSuchThread } from '../threads/threads.js';

export const maySee = (principal: Principal, owner: string): boolean =>
  (visibleOwner(principal) ?? owner) === owner;

/**
 * Throws unless the thread is the principal's own or has no owner yet. Not even an admin adds to another's:
 * its owner would read what the admin's tools returned, and could have left instructions for them.
 */
export function requireOwnThread(principal: Principal, owner: string | undefined): void {
  if (owner === undefined || owner === principal.owner) return;
  if (!maySee(principal, owner)) throw noSuchThread();
  throw new AppError(
    'forbidden',
    `This thread belongs to ${owner}. An admin can read or delete it, but not add to it.`,
    {
      hint: 'Begin a new thread.',
    },
  );
}
