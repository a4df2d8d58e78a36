// A runner reads three client routes while it works on a run. Its scope opens them only for that long.
import { hasScope } from '@quarterdeck/auth';
import type { AppError } from '@quarterdeck/base';
import type { Session } from '@quarterdeck/coordinator-protocol';
import { type Kysely, sql } from 'kysely';
import { type Caller, isAdmin } from '../access.js';
import { requestNotFound, runNotFound, sessionNotFound } from '../errors.js';
import { ACTIVE, type Schema } from '../store/schema.js';

const SUBJECTS = {
  run: { isAbout: (id: string) => sql<boolean>`run_id = ${id}`, notFound: runNotFound },
  session: { isAbout: (id: string) => sql<boolean>`session_id = ${id}`, notFound: sessionNotFound },
  request: {
    isAbout: (id: string) => sql<boolean>`run_id = (select run_id from requests where request_id = ${id})`,
    notFound: requestNotFound,
  },
} satisfies Record<string, { isAbout: unknown; notFound: () => AppError }>;

export interface Reader {
  caller: Caller;
  /** It reads as a runner, and so is shown only what a runner needs. */
  isRunner: boolean;
}

const activeRun = (
  db: Kysely<Schema>,
  subject: keyof typeof SUBJECTS,
  id: string,
): Promise<{ owner: string } | undefined> =>
  db
    .selectFrom('runs')
    .select('owner')
    .where('status', 'in', ACTIVE)
    .where(SUBJECTS[subject].isAbout(id))
    .executeTakeFirst();

/** As whom to read this one thing. A runner reads it as its owner would, if its run is active. */
export async function readerOf(
  db: Kysely<Schema>,
  caller: Caller,
  subject: keyof typeof SUBJECTS,
  id: string,
): Promise<Reader> {
  if (isAdmin(caller) || !hasScope(caller, 'runner')) return { caller, isRunner: false };
  const run = await activeRun(db, subject, id);
  if (hasScope(caller, 'orchestrator:read') && (!run || run.owner === caller.owner))
    return { caller, isRunner: false };
  if (!run) throw SUBJECTS[subject].notFound();
  return { caller: { ...caller, owner: run.owner }, isRunner: true };
}

/** To a runner, a session at rest does not exist. */
export async function requireAtWork(db: Kysely<Schema>, caller: Caller, sessionId: string): Promise<void> {
  if (!isAdmin(caller) && !(await activeRun(db, 'session', sessionId))) throw sessionNotFound();
}

export function sessionForRunner(session: Session): Partial<Session> {
  const { session_id, status, executor_session_id, awaited_session_ids } = session;
  return { session_id, status, executor_session_id, awaited_session_ids };
}
