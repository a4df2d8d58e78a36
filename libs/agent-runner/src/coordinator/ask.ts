import { clip, Deadline, linkedController, messageOf, sleep, withinTime } from '@quarterdeck/base';
import {
  type AgentRequest,
  MAX_SUMMARY_LENGTH,
  newId,
  type NewRequest,
} from '@quarterdeck/coordinator-protocol';
import type { CoordinatorApi } from './api.js';
import { untilAnswered } from './retry.js';

export type Decision = Pick<AgentRequest, 'status' | 'answer'>;

interface Asking {
  api: CoordinatorApi;
  runId: string;
  /** Settles when the events that come before the request have been sent. */
  after: Promise<void>;
  /** Each of them cancels the request. */
  signals: (AbortSignal | undefined)[];
  /** Aborts when the runner can wait no longer. */
  abandoned: AbortSignal;
}

/** Until a request is stored, its `expires_at` is unknown. */
const STORE_LIMIT_MS = 60 * 60_000;
const HOLD_SECONDS = 25;
/** Lets the coordinator have the last word on an answer that comes at the last moment. */
const EXPIRY_GRACE_MS = 2000;
/** Keeps a coordinator that answers at once from making the loop spin. */
const MIN_READ_MS = 50;

/** Stores a request and waits for its decision. It never rejects. */
export async function ask(fields: Omit<NewRequest, 'request_id'>, asking: Asking): Promise<Decision> {
  // Whoever allowed a cut command would agree to something that they had not seen.
  if (fields.kind === 'permission' && fields.summary.length > MAX_SUMMARY_LENGTH)
    return denial(`It is longer than ${MAX_SUMMARY_LENGTH} characters. Split it into smaller steps.`);
  const { api, runId, after, abandoned } = asking;
  const request = { ...fields, summary: clip(fields.summary, MAX_SUMMARY_LENGTH), request_id: newId('req') };
  const { controller, release } = linkedController(...asking.signals, abandoned);
  let storing: Promise<AgentRequest> | undefined;
  let decided: AgentRequest | undefined;
  try {
    const stored = await withinTime({ ms: STORE_LIMIT_MS, signal: controller.signal }, async (signal) => {
      await after;
      signal.throwIfAborted();
      // A post that is on its way is not aborted, or the withdrawal could overtake it.
      const store = (): Promise<AgentRequest> => api.storeRequest(runId, request, abandoned);
      return (storing = untilAnswered(store, { signal, awaitsToken: false }));
    });
    decided = stored && (await awaitDecision(stored, api, controller.signal));
    return { status: decided?.status ?? 'expired', answer: decided?.answer ?? null };
  } catch (error) {
    return controller.signal.aborted ? { status: 'cancelled', answer: null } : denial(messageOf(error));
  } finally {
    release();
    // Nobody should be asked for an answer that would reach no agent. A failure leaves that to the run's end.
    if (storing && !decided)
      void Promise.allSettled([storing])
        .then(() => api.deliver(`/runner/requests/${request.request_id}/cancel`, {}, abandoned))
        .catch(() => undefined);
  }
}

function denial(cause: string): Decision {
  return { status: 'denied', answer: `The request could not be put to anyone. ${cause}` };
}

/** Undefined if the request's time has passed without the coordinator saying so. */
async function awaitDecision(
  stored: AgentRequest,
  api: CoordinatorApi,
  cancelled: AbortSignal,
): Promise<AgentRequest | undefined> {
  // Only the lifetime is taken from the coordinator's times, since its clock may differ from ours.
  const storedAt = Deadline.in(0);
  let request: AgentRequest | undefined = stored;
  while (request?.status === 'open') {
    const lifetimeMs = Date.parse(request.expires_at) - Date.parse(request.created_at);
    const expiry = storedAt.plus(Number.isNaN(lifetimeMs) ? STORE_LIMIT_MS : lifetimeMs);
    const lastMoment = expiry.plus(EXPIRY_GRACE_MS);
    if (lastMoment.hasPassed) return undefined;
    const nextRead = Deadline.in(MIN_READ_MS);
    request = await withinTime({ ms: lastMoment.leftMs, signal: cancelled }, (signal) => {
      const read = (): Promise<AgentRequest> =>
        api.readRequest(stored.request_id, Math.min(Math.ceil(expiry.leftMs / 1000), HOLD_SECONDS), signal);
      return untilAnswered(read, { signal, awaitsToken: false });
    });
    if (request?.status === 'open') await sleep(nextRead.leftMs, cancelled);
  }
  return request;
}
