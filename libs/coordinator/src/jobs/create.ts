import { hashOf } from '@quarterdeck/auth';
import { type JobRequest, newId } from '@quarterdeck/coordinator-protocol';
import type { Insertable, Kysely } from 'kysely';
import { type Caller } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { rightsOf } from '../rights.js';
import type { KnownRunner } from '../runners/known-runners.js';
import { toJson } from '../store/documents.js';
import { OPEN_JOB, type Schema } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { chooseRunner } from './route.js';
import { namedRunnerOf, onlyReads, subjectsOf } from './subjects.js';

/** Queues a job for its runner and returns its id. A repeat of a change that is under way joins that job. */
export async function createJob(deps: Dependencies, caller: Caller, given: JobRequest): Promise<string> {
  const { store } = deps;
  const request = given.kind === 'merge' ? { ...given, session_ids: [...new Set(given.session_ids)] } : given;
  const subjects = await subjectsOf(store.db, caller, request);
  const join_key = joinKeyOf(caller, request);
  const underWay = await openTwin(store.db, join_key);
  if (underWay) return underWay;

  const runner = await chooseRunner(deps, subjects, namedRunnerOf(request));
  const rights = caller.session && (await rightsOf(store.db, caller.session.session_id));
  return store.transaction(async (tx) => {
    // The same request may have come twice at once.
    if (join_key) await tx.lock(join_key);
    const twin = await openTwin(tx.db, join_key);
    if (twin) return twin;
    return queueJob(tx, runner, request, {
      owner: caller.owner,
      join_key,
      caller_path: caller.session?.path,
      caller_rights: toJson(rights),
    });
  });
}

export async function queueJob(
  tx: Transaction,
  { runner_id, registration }: KnownRunner,
  request: JobRequest,
  fields: Pick<Insertable<Schema['jobs']>, 'owner' | 'join_key' | 'caller_path' | 'caller_rights'>,
): Promise<string> {
  const job_id = newId('job');
  await tx.writeTogether(
    tx.db.insertInto('jobs').values({
      ...fields,
      job_id,
      status: 'pending',
      runner_id,
      hostname: registration.hostname,
      request: JSON.stringify(request),
      created_at: tx.now,
    }),
  );
  tx.announce({ kind: 'command', runnerId: runner_id });
  return job_id;
}

/** A read has none: one that began earlier may have missed the latest edit. */
function joinKeyOf(caller: Caller, request: JobRequest): string | undefined {
  if (onlyReads(request)) return undefined;
  const given = Object.entries(request).filter(([, value]) => value !== null && value !== undefined);
  return hashOf(JSON.stringify([caller.owner, caller.session?.path ?? caller.name, given]));
}

async function openTwin(db: Kysely<Schema>, joinKey: string | undefined): Promise<string | undefined> {
  if (joinKey === undefined) return undefined;
  const open = db.selectFrom('jobs').select('job_id').where('status', 'in', OPEN_JOB);
  return (await open.where('join_key', '=', joinKey).executeTakeFirst())?.job_id;
}
