import { hashOf, OPERATOR } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import type { RunAccepted, RunRequest } from '@quarterdeck/coordinator-protocol';
import type { Kysely } from 'kysely';
import { type Caller, ownedBy } from '../access.js';
import type { Schema } from '../store/schema.js';
import { givenOptions } from '../worktrees/options.js';

type Idempotency = { idempotency_key: string; request_hash: string } | undefined;

const OPTIONS = ['title', 'reference', 'model', 'effort', 'ask', 'max_cost_usd', 'max_tokens'] as const;

/** What a request leaves out adds nothing to its hash, so keys that an older version stored still match. */
export function idempotencyOf(caller: Caller, request: RunRequest): Idempotency {
  const { idempotency_key, parent_session_id, type, session_id, agent_name, project_dir, parameters } =
    request;
  if (!idempotency_key) return undefined;
  const sorted = Object.entries(parameters).sort(([a], [b]) => (a < b ? -1 : 1));
  // Otherwise a caller that asked for isolation would get a session without it.
  const isolation = request.worktree ? ['worktree'] : [];
  // On a resume, `ask: false` changes the session. On a start it is the default.
  const options = OPTIONS.filter(
    (name) => request[name] || (request[name] === false && type === 'resume_session'),
  ).map((name) => [name, request[name]]);
  const compared = [
    type,
    session_id,
    agent_name,
    project_dir,
    sorted,
    ...isolation,
    ...options,
    ...givenOptions(request),
  ];
  // Each owner and each parent has keys of its own. The operator's are as an older version stored them.
  const owner = caller.owner === OPERATOR ? '' : JSON.stringify(caller.owner);
  return {
    idempotency_key: `${owner}${parent_session_id ?? ''}/${idempotency_key}`,
    request_hash: hashOf(JSON.stringify(compared)),
  };
}

export async function replay(
  db: Kysely<Schema>,
  caller: Caller,
  key: Idempotency,
): Promise<RunAccepted | undefined> {
  if (!key) return undefined;
  const run = await db
    .selectFrom('runs')
    .select(['run_id', 'session_id', 'status', 'request_hash', 'busy_run_id'])
    .where('idempotency_key', '=', key.idempotency_key)
    .where((query) => query.and(ownedBy(caller, { isNarrow: true })))
    .executeTakeFirst();
  if (!run) return undefined;
  const { request_hash, busy_run_id, ...accepted } = run;
  if (request_hash === key.request_hash)
    return { ...accepted, busy_run_id: busy_run_id ?? undefined, replayed: true };
  throw new AppError(
    'conflict',
    `This idempotency_key was used for a different request, in session ${run.session_id}.`,
    {
      hint: 'Use a new key for new work.',
      reason: 'idempotency_conflict',
    },
  );
}
