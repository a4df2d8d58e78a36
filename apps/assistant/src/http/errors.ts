import type { ErrorReply } from '@quarterdeck/assistant-wire';
import { AppError, type ErrorCode, type ServiceContext, toAppError } from '@quarterdeck/base';
import type { Caller } from '../chat/request.js';
import { errorText } from '../errors.js';

type Rendering = [status: number, errorCode: string];

const BY_REASON: Record<string, Rendering> = {
  thread_not_found: [404, 'THREAD_NOT_FOUND'],
  approval_not_found: [404, 'APPROVAL_NOT_FOUND'],
  server_not_found: [404, 'SERVER_NOT_FOUND'],
  thread_busy: [409, 'THREAD_BUSY'],
  nothing_to_retry: [409, 'NOTHING_TO_RETRY'],
  too_large: [413, 'TOO_LARGE'],
  no_escalation_model: [422, 'NO_ESCALATION_MODEL'],
  thread_unreadable: [500, 'STREAM_INITIALIZATION_FAILED'],
  too_many_connections: [503, 'TOO_MANY_CONNECTIONS'],
};
const BY_CODE: Partial<Record<ErrorCode, Rendering>> = {
  authentication: [401, 'UNAUTHORIZED'],
  forbidden: [403, 'FORBIDDEN'],
  not_found: [404, 'NOT_FOUND'],
  invalid_input: [422, 'INVALID_REQUEST'],
  internal: [500, 'INTERNAL'],
};
const OTHERWISE: Rendering = [503, 'SERVICE_UNAVAILABLE'];

/** A failed request's status and body, for HTTP and the WebSocket. An unexplained error is logged. */
export function renderError(
  thrown: unknown,
  { requestId: request_id, principal }: Pick<Caller, 'requestId'> & Partial<Caller>,
  { logger, redactor }: ServiceContext,
): { error: AppError; status: number; body: ErrorReply } {
  const caller = principal?.name;
  const known = toAppError(thrown);
  if (!known) logger.error('request failed', { request_id, caller, error: thrown });
  const error =
    known ?? new AppError('internal', 'The request failed.', { hint: "See the assistant's log." });
  const [status, error_code] = BY_REASON[error.reason ?? ''] ?? BY_CODE[error.code] ?? OTHERWISE;
  logger.debug('refused', { request_id, caller, code: error_code });
  const text = errorText(error, redactor);
  return {
    error,
    status,
    body: { error: text, status: status === 503 ? 'degraded' : 'error', error_code, request_id },
  };
}
