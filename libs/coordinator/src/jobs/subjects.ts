import { AppError } from '@quarterdeck/base';
import type { JobRequest } from '@quarterdeck/coordinator-protocol';
import { type Kysely, sql } from 'kysely';
import { type Caller, isAdmin, maySee, ownerOf } from '../access.js';
import { sessionNotFound } from '../errors.js';
import type { Schema, SessionRow } from '../store/schema.js';

/** A session that a job is about. Its `runner_id` is that of the last runner that had it. */
export type Subject = Pick<
  SessionRow,
  'session_id' | 'root_id' | 'path' | 'hostname' | 'runner_id' | 'wants_worktree' | 'worktree_summary'
>;

export function sessionIdsOf(request: JobRequest): string[] {
  if (request.kind === 'list') return [];
  return request.kind === 'merge' ? request.session_ids : [request.session_id];
}

export const namedRunnerOf = (request: JobRequest): string | undefined =>
  'runner_id' in request ? (request.runner_id ?? undefined) : undefined;

export const onlyReads = ({ kind }: JobRequest): boolean =>
  kind === 'inspect' || kind === 'changes' || kind === 'list';

/** An older runner told of a worktree only at the end of a turn, so one that was killed left it unrecorded. */
export const hasWorktree = ({ worktree_summary, wants_worktree, hostname }: Subject): boolean =>
  worktree_summary !== null || (wants_worktree === 1 && hostname !== null);

/** The sessions that a job names, if the caller may have it done to them. */
export async function subjectsOf(
  db: Kysely<Schema>,
  caller: Caller,
  request: JobRequest,
): Promise<Subject[]> {
  const ids = sessionIdsOf(request);
  if (namedRunnerOf(request) !== undefined) {
    if (caller.session) {
      throw new AppError('forbidden', "An agent may not list a runner's worktrees or name a runner.", {
        hint: 'Name the sessions that you started, without runner_id.',
        reason: 'operator_only',
      });
    }
    for (const id of isAdmin(caller) ? [] : ids)
      if ((await ownerOf(db, id)) !== caller.owner) throw sessionNotFound(id);
    return [];
  }
  const found = await db
    .selectFrom('sessions')
    .innerJoin('runs', 'runs.run_id', 'sessions.last_run_id')
    .select(['sessions.session_id', 'sessions.owner', 'sessions.root_id', 'path', 'hostname'])
    .select(['sessions.wants_worktree', 'worktree_summary'])
    .select(sql<string | null>`coalesce(runs.runner_id, sessions.runner_id)`.as('runner_id'))
    .where('sessions.session_id', 'in', ids)
    .execute();
  return ids.map((id) => {
    const session = found.find(({ session_id }) => session_id === id);
    if (!session || !maySee(caller, session)) throw sessionNotFound(id);
    if (id === caller.session?.session_id && !onlyReads(request)) {
      throw new AppError(
        'forbidden',
        `An agent may ${request.kind} its descendants' work, but not its own.`,
        {
          hint: 'End your turn, and leave that to whoever started you.',
          reason: 'own_session',
        },
      );
    }
    if (request.kind !== 'merge' && request.kind !== 'discard' && !hasWorktree(session))
      throw noWorktree(session);
    return session;
  });
}

function noWorktree({ session_id, wants_worktree }: Subject): AppError {
  const reason = 'no_worktree';
  return wants_worktree
    ? new AppError('conflict', `Session ${session_id} has no worktree yet: no runner has made it.`, {
        hint: "The session's status says why. Call again once it has begun to work.",
        reason,
      })
    : new AppError(
        'invalid_input',
        `Session ${session_id} has no worktree: it works in the project itself.`,
        {
          hint: 'Use git in the project folder. For work to review and merge, start a session with worktree: true.',
          reason,
        },
      );
}
