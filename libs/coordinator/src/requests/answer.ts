import { AppError } from '@quarterdeck/base';
import type { AgentRequest, RequestAnswer } from '@quarterdeck/coordinator-protocol';
import { type Caller, maySee } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { requestNotFound } from '../errors.js';
import { fromJson } from '../store/documents.js';
import type { RequestRow } from '../store/schema.js';
import { requestView } from '../store/views.js';
import { closeRequest, describeOutcome, lockRequest, openRequestsOfRun, type Outcome } from './close.js';

/** Answers an open request. The tree's lock gives a race one winner. */
export async function answerRequest(
  { store }: Dependencies,
  caller: Caller,
  requestId: string,
  given: RequestAnswer,
): Promise<AgentRequest> {
  const result = await store.transaction(async (tx) => {
    const request = await lockRequest(tx, requestId);
    if (!request || !maySee(caller, request)) throw requestNotFound();
    if (request.session_id === caller.session?.session_id) {
      throw new AppError('forbidden', 'An agent cannot answer its own request.', {
        hint: 'Wait for a person, or the agent that started you, to answer it.',
        reason: 'own_request',
      });
    }
    // Not thrown here, so that an expiry which `lockRequest` has just noticed is committed.
    if (request.status !== 'open') return alreadyClosed(request);
    const outcome = {
      ...outcomeOf(request, given),
      answered_by: caller.session?.session_id ?? null,
      answered_by_caller: caller.name,
    };
    if (!mayDecide(request, outcome)) {
      throw new AppError(
        'forbidden',
        'You cannot allow what you may not do yourself: a person must answer.',
        {
          hint: `The request stays open. Say in your answer that ${requestId} needs a person, or deny it.`,
          reason: 'not_grantable',
        },
      );
    }
    const closed = await closeRequest(tx, request, { ...outcome, remembered: Number(given.remember ?? 0) });
    for (const other of given.remember ? await openRequestsOfRun(tx, request) : []) {
      if (other.subject === request.subject && other.kind === request.kind && mayDecide(other, outcome))
        await closeRequest(tx, other, outcome);
    }
    return requestView(closed);
  });
  if (result instanceof AppError) throw result;
  return result;
}

const mayDecide = ({ grantable_by }: RequestRow, { status, answered_by }: Outcome): boolean =>
  status !== 'allowed' || !answered_by || fromJson<string[]>(grantable_by).includes(answered_by);

const alreadyClosed = (request: RequestRow): AppError =>
  new AppError('conflict', `This request is no longer open. It ${describeOutcome(request)}.`, {
    hint: 'A request is answered once. To tell the agent more, resume its session.',
    reason: 'request_closed',
    details: { request_id: request.request_id, status: request.status },
  });

function outcomeOf({ kind }: RequestRow, { allow, answer: text }: RequestAnswer): Outcome {
  const answer = text?.trim() ? text : null;
  if (allow === false) return { status: 'denied', answer };
  const refuse = (message: string, hint: string): AppError =>
    new AppError('invalid_input', message, { hint: `${hint} The request stays open.` });
  if (kind === 'question') {
    if (answer !== null) return { status: 'answered', answer };
    throw refuse('This request is a question, so it needs `answer`.', 'To decline it, give `allow: false`.');
  }
  if (!allow) {
    throw refuse(
      'This request is for a permission, so it needs `allow`.',
      'Give `allow: true`, or `allow: false` with an optional `answer` as a note for the agent.',
    );
  }
  if (answer === null) return { status: 'allowed' };
  throw refuse(
    'A permission is given as it was asked, so the agent would never see this `answer`.',
    'Give `allow: true` alone, or `allow: false` with `answer` to say what it should do instead.',
  );
}
