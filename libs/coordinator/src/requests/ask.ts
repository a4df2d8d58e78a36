import { AppError } from '@quarterdeck/base';
import type { AgentRequest, NewRequest } from '@quarterdeck/coordinator-protocol';
import type * as z from 'zod';
import { findSession } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { requestNotFound, runConflict } from '../errors.js';
import type { RunnerIdentity } from '../runners/known-runners.js';
import { lockOwnRun } from '../runs/reports.js';
import type { RunRow } from '../store/schema.js';
import type { Transaction } from '../store/store.js';
import { requestView } from '../store/views.js';
import { closeRequest, lockRequest, openRequestsOfRun, type Outcome, publishRequest } from './close.js';

type Asked = z.output<typeof NewRequest>;

/**
 * Every reply about a session carries its open requests, so an agent must not pile them up without end.
 * @limit A run's open requests. A further one is refused.
 */
const MAX_OPEN_PER_RUN = 50;
/** @limit How long before its run's time limit an open request expires, or a tenth of that limit if less. */
const MAX_TIME_TO_FINISH_MS = 60_000;

/** The last moment at which a denial still leaves the agent time to finish its turn. */
const latestExpiry = ({ timeout_ms }: RunRow, startedAt: number): number =>
  startedAt + timeout_ms - Math.ceil(Math.min(MAX_TIME_TO_FINISH_MS, timeout_ms / 10));

/** Stores what an agent asks, once. It is closed from the start if there is nothing to wait for. */
export function openRequest(
  { store, limits }: Dependencies,
  runId: string,
  runner: RunnerIdentity,
  asked: Asked,
): Promise<AgentRequest> {
  return store.transaction(async (tx) => {
    const { db, now } = tx;
    const run = await lockOwnRun(tx, runId, runner);
    const sameId = db.selectFrom('requests').selectAll().where('request_id', '=', asked.request_id);
    const earlier = await sameId.executeTakeFirst();
    if (earlier) {
      if (earlier.run_id === runId && earlier.subject === asked.subject) return requestView(earlier);
      throw new AppError('conflict', `The id ${asked.request_id} belongs to another request.`, {
        hint: 'Give each request a new id.',
      });
    }
    if (run.completed_at !== null || run.started_at === null)
      throw runConflict(run, `The run is ${run.status}, so its agent cannot be asking.`);
    const session = await findSession(db, run.session_id);
    if (!session?.ask) {
      throw new AppError('conflict', 'This session stores no requests, as `ask` is off for it.', {
        hint: 'Deny what the policy does not allow, or resume the session with `ask: true`.',
        reason: 'ask_is_off',
      });
    }

    const expires_at = Math.max(
      now,
      Math.min(now + Math.ceil(limits.requestMs), latestExpiry(run, run.started_at)),
    );
    const remembered = run.status === 'stopping' ? undefined : await rememberedOutcome(tx, run, asked);
    const outcome: Outcome = remembered ?? {
      status: run.status === 'stopping' ? 'cancelled' : expires_at > now ? 'open' : 'expired',
    };
    if (outcome.status === 'open' && (await openRequestsOfRun(tx, run)).length >= MAX_OPEN_PER_RUN) {
      throw new AppError('limit_exceeded', `The run has ${MAX_OPEN_PER_RUN} open requests already.`, {
        hint: 'Wait until some are answered.',
        reason: 'request_limit',
      });
    }
    const { session_id, owner, root_id, path } = session;
    const request = await db
      .insertInto('requests')
      .values({
        ...asked,
        ...outcome,
        grantable_by: JSON.stringify(asked.grantable_by),
        run_id: runId,
        session_id,
        owner,
        root_id,
        path,
        created_at: now,
        expires_at,
      })
      .returningAll()
      .executeTakeFirstOrThrow();
    await publishRequest(tx, request, remembered && ' (remembered)');
    return requestView(request);
  });
}

/** An agent's permission counts only while that agent could still give it. */
async function rememberedOutcome(
  { db }: Transaction,
  { session_id }: RunRow,
  { kind, subject, grantable_by }: Asked,
): Promise<Outcome | undefined> {
  const decision = await db
    .selectFrom('requests')
    .select(['status', 'answer', 'answered_by', 'answered_by_caller'])
    .where('session_id', '=', session_id)
    .where('subject', '=', subject)
    .where('kind', '=', kind)
    .where('remembered', '=', 1)
    .orderBy('seq', 'desc')
    .limit(1)
    .executeTakeFirst();
  const grantor = decision?.status === 'allowed' ? decision.answered_by : null;
  return grantor === null || grantable_by.includes(grantor) ? decision : undefined;
}

/** Takes back a request that the agent no longer waits for. One that is closed already stays as it is. */
export function withdrawRequest(
  { store }: Dependencies,
  requestId: string,
  runner: RunnerIdentity,
): Promise<AgentRequest> {
  return store.transaction(async (tx) => {
    const request = await lockRequest(tx, requestId);
    if (!request) throw requestNotFound();
    await lockOwnRun(tx, request.run_id, runner);
    return requestView(
      request.status === 'open' ? await closeRequest(tx, request, { status: 'cancelled' }) : request,
    );
  });
}
