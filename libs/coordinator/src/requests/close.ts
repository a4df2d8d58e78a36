import { UNNAMED_CALLERS } from '@quarterdeck/auth';
import { clip } from '@quarterdeck/base';
import { insertEvents } from '../sessions/events.js';
import { IS_OPEN, type RequestRow, type RunRow } from '../store/schema.js';
import type { Store, Transaction } from '../store/store.js';

export type Outcome = Pick<RequestRow, 'status'> &
  Partial<Pick<RequestRow, 'answer' | 'answered_by' | 'answered_by_caller' | 'remembered'>>;

export const oneLine = (text: string, maxLength = 500): string =>
  clip(text.replace(/[\s\p{Cc}]+/gu, ' ').trim(), maxLength);

function byWhom({ answered_by, answered_by_caller: name }: RequestRow): string {
  if (answered_by !== null) return ` by session ${answered_by}`;
  return name === null || UNNAMED_CALLERS.includes(name) ? '' : ` by ${name}`;
}

/** What became of a request, as in `was denied by session ses_1: Use npm ci`. */
export function describeOutcome(request: RequestRow): string {
  const { status, answer } = request;
  if (status === 'expired') return 'has expired, which counts as a denial';
  if (status === 'cancelled') return 'was cancelled, as its agent no longer waits for it';
  return `was ${status}${byWhom(request)}${answer === null ? '' : `: ${oneLine(answer)}`}`;
}

/** Writes a request's present state to the transcript, and wakes those who wait. */
export async function publishRequest(tx: Transaction, request: RequestRow, note = ''): Promise<void> {
  const { request_id, session_id, run_id, kind, status, summary } = request;
  const event =
    status === 'open'
      ? {
          event_type: 'request_opened',
          reason: `The ${kind} ${request_id} waits for an answer: ${oneLine(summary)}`,
        }
      : {
          event_type: 'request_closed',
          reason: `The ${kind} ${request_id} (${oneLine(summary, 200)}) ${describeOutcome(request)}${note}`,
        };
  await tx.writeTogether(
    insertEvents(tx, session_id, [{ ...event, run_id, result_data: { request_id, kind, status } }]),
  );
  tx.announce({ kind: 'request', requestId: request_id }, { kind: 'session_updated', sessionId: session_id });
}

/** The only way in which an open request closes. Call it with the request's tree locked. */
export async function closeRequest(
  tx: Transaction,
  request: RequestRow,
  outcome: Outcome,
): Promise<RequestRow> {
  const closed = { ...request, ...outcome };
  await tx.writeTogether(
    tx.db.updateTable('requests').set(outcome).where('request_id', '=', request.request_id),
  );
  await publishRequest(tx, closed);
  return closed;
}

/** A session has one active run, so these are also all that its session has open. */
export function openRequestsOfRun(
  { db }: Transaction,
  { root_id, run_id }: Pick<RunRow, 'root_id' | 'run_id'>,
): Promise<RequestRow[]> {
  const open = db.selectFrom('requests').selectAll().where(IS_OPEN).where('root_id', '=', root_id);
  return open.where('run_id', '=', run_id).orderBy('seq').execute();
}

export async function cancelRequestsOf(tx: Transaction, run: RunRow): Promise<void> {
  for (const request of await openRequestsOfRun(tx, run))
    await closeRequest(tx, request, { status: 'cancelled' });
}

/** Locks a request's tree and reads the request. One whose time is up expires first. */
export async function lockRequest(tx: Transaction, requestId: string): Promise<RequestRow | undefined> {
  await tx.lockTreeOfRequest(requestId);
  const query = tx.db.selectFrom('requests').selectAll().where('request_id', '=', requestId);
  const request = await query.executeTakeFirst();
  const isDue = request?.status === 'open' && request.expires_at <= tx.now;
  return isDue ? closeRequest(tx, request, { status: 'expired' }) : request;
}

export function expireRequest(store: Store, requestId: string): Promise<void> {
  return store.transaction(async (tx) => {
    const request = await lockRequest(tx, requestId);
    if (request?.status === 'open') await closeRequest(tx, request, { status: 'expired' });
  });
}
