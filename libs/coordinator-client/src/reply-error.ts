import { AppError, clip, isAppError } from '@quarterdeck/base';
import { CoordinatorError } from '@quarterdeck/coordinator-protocol';
import type { HttpResponse } from '@quarterdeck/http';
import * as z from 'zod';
import { guessError } from './guess-error.js';

const Reply = z.object({ error: CoordinatorError });
const LASTING_REASONS = ['database_unwritable', 'runner_away'];
const PASSING_STATUSES = [429, 502, 503, 504];

/** The HTTP status of the coordinator's reply that this error stands for. Undefined if there was no reply. */
export function replyStatusOf(error: unknown): number | undefined {
  const status = isAppError(error) ? error.details?.status : undefined;
  return typeof status === 'number' ? status : undefined;
}

/** Whether a 5xx names a fault that lasts, such as a full disk. Retrying at once would only hide its repair. */
export function isLastingFault(response: HttpResponse): boolean {
  const { error } = Reply.safeParse(response.json()).data ?? {};
  return error?.code === 'not_configured' || LASTING_REASONS.includes(error?.reason ?? '');
}

/** A reply that is no success, as an error. `credentialsRepair` is the hint for a refused token. */
export function replyError(response: HttpResponse, credentialsRepair: string): AppError {
  const { status } = response;
  const body = response.json();
  const stated = Reply.safeParse(body).data?.error;
  const { code, message, hint, reason } = stated ?? guessError(status, body);
  // The coordinator knows which token it wants, and we know where ours came from.
  const isAboutToken = code === 'authentication' && reason !== 'unknown_runner';
  const said = isAboutToken && stated ? `${message} ${hint}` : message;
  return new AppError(
    code === 'internal' ? 'upstream' : code,
    `The coordinator answered HTTP ${status}${said ? `: ${clip(said, 2000)}` : '.'}`,
    {
      hint: isAboutToken ? credentialsRepair : hint,
      reason,
      retryable: PASSING_STATUSES.includes(status),
      details: { status },
    },
  );
}
