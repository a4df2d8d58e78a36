import { AppError } from '@quarterdeck/base';
import type { RunRequest } from '@quarterdeck/coordinator-protocol';
import type { Kysely } from 'kysely';
import { rightsOf } from '../rights.js';
import { fromJson } from '../store/documents.js';
import type { Schema, SessionRow } from '../store/schema.js';
import { optionsIn, type StoredOptions } from './plan.js';

/** The worktree's options that a request gives, with `merge_target`, as pairs of name and value. */
export function givenOptions(request: RunRequest): [string, unknown][] {
  const { merge_target } = request;
  return Object.entries({
    ...optionsIn(request),
    ...(typeof merge_target === 'boolean' && { merge_target }),
  });
}

/** Refuses what would otherwise be ignored. `resumed` is undefined for a start. */
export function checkWorktreeOptions(request: RunRequest, resumed: SessionRow | undefined): void {
  const given = givenOptions(request).map(([name]) => name);
  const refuse = (names: string[], why: string, otherWay: string): void => {
    if (names.length === 0) return;
    throw new AppError('invalid_input', `${names.join(', ')} cannot be used: ${why}.`, {
      hint: `Leave out ${names.join(', ')}, or ${otherWay}.`,
      reason: 'worktree_options',
    });
  };
  if (!resumed) {
    const forResume = given.filter((name) => name === 'merge_target');
    refuse(forResume, 'a new session has nothing to merge into', 'give it on a resume');
    if (!request.worktree) refuse(given, 'the session would have no worktree', 'add worktree: true');
  } else if (resumed.wants_worktree) {
    const forStart = given.filter((name) => name === 'base' || name === 'branch');
    refuse(forStart, "a resume cannot change where a session's worktree began", 'start a new session');
  } else {
    refuse(
      [...(request.worktree ? ['worktree'] : []), ...given],
      `session ${resumed.session_id} was started without a worktree, and works in the project itself`,
      'start a new session with worktree: true',
    );
  }
}

/** A worktree session's options after this start or resume. `agent` is the session that asks, unless a person does. */
export async function optionsAfter(
  db: Kysely<Schema>,
  stored: string | null,
  request: RunRequest,
  agent: SessionRow | undefined,
): Promise<string | null> {
  const given = optionsIn(request);
  const isStart = request.type === 'start_session';
  if (Object.keys(given).length === 0 && !(isStart && agent)) return stored;
  const rights = agent && (await rightsOf(db, agent.session_id));
  const options: StoredOptions = {
    ...fromJson<StoredOptions>(stored),
    ...given,
    ...(isStart && { started_by: rights }),
    ...('setup' in given && { setup_by: rights }),
    ...('check' in given && { check_by: rights }),
  };
  return JSON.stringify(options);
}
