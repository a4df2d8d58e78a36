import { type AppError, clip } from '@quarterdeck/base';
import type { CoordinatorError } from '@quarterdeck/coordinator-protocol';
import { errorResponse, httpStatusOf } from '@quarterdeck/http';

type Detail = (error: AppError) => unknown;

const MAX_MESSAGE_LENGTH = 4000;

const sentence: Detail = ({ message }) => clip(message, MAX_MESSAGE_LENGTH);
const sentenceAndHint: Detail = ({ message, hint }) => `${clip(message, MAX_MESSAGE_LENGTH)} ${hint}`;

/** `{error, message, hint, ...details}`, where `error` is the given name or else the reason. */
const object =
  (name?: string, { withHint = true } = {}): Detail =>
  (error) => ({
    error: name ?? error.reason,
    message: sentence(error),
    ...(withHint && { hint: error.hint }),
    ...error.details,
  });

/**
 * The status and `detail` that clients of this API expect, by an error's reason. Any other error has the
 * status of its code, and its message as `detail`.
 */
const FORMATS: Record<string, [status: number, detail: Detail]> = {
  no_token: [401, sentenceAndHint],
  invalid_token: [403, sentenceAndHint],
  unknown_run_token: [403, sentence],
  own_session: [403, object('forbidden')],
  own_request: [403, object('forbidden')],
  not_grantable: [403, object('forbidden')],
  limit_from_above: [403, object('forbidden')],
  operator_only: [403, object('forbidden')],

  too_large: [413, () => 'The request is larger than 4 MB.'],
  malformed_request: [422, ({ details }) => details?.fields],

  unknown_agent: [400, object()],
  broken_blueprint: [400, object()],
  script_not_found: [400, object()],
  mcp_ref_resolution_failed: [400, object()],
  missing_required_mcp_config: [400, object()],
  invalid_mcp_config: [400, object()],
  parameter_validation_failed: [400, object(undefined, { withHint: false })],
  procedural_agent_no_resume: [400, object()],
  procedural_session: [400, object('procedural_agent_no_resume', { withHint: false })],
  procedural_options: [400, object()],
  worktree_options: [400, object()],
  several_machines: [400, object()],
  no_coding_agent: [400, object('not_configured')],
  unreadable_agents_folder: [422, object('not_configured')],

  not_finished: [400, sentence],
  tree_limit: [409, object('limit_exceeded')],
  spending_limit: [409, object('limit_exceeded')],
  request_limit: [409, object('limit_exceeded')],
  request_closed: [409, object('conflict')],
  session_busy: [409, object('conflict')],
  idempotency_conflict: [409, object()],
  run_conflict: [409, object('conflict', { withHint: false })],
  duplicate_runner: [409, object()],
  runner_online: [409, object('duplicate_runner', { withHint: false })],
  agent_name_collision: [409, object()],

  runner_away: [503, object('unavailable')],
  database_unavailable: [
    503,
    () => ({
      error: 'unavailable',
      message: "The coordinator's database is unavailable.",
      hint: 'Try again shortly.',
    }),
  ],
  database_unwritable: [503, (error) => object(error.code)(error)],
};

export const statusesByReason = (): [reason: string, status: number][] =>
  Object.entries(FORMATS).map(([reason, [status]]) => [reason, status]);

/** A fault of the machine or the settings, such as a read-only folder, must show its repair to every client. */
function defaultFormat(error: AppError): [number, Detail] {
  if (error.code === 'not_configured') return [503, object('not_configured')];
  return [
    httpStatusOf(error),
    error.code === 'internal' || error.code === 'forbidden' ? sentenceAndHint : sentence,
  ];
}

export function renderError(error: AppError): {
  status: number;
  body: { detail: unknown; error: CoordinatorError };
} {
  const { code, hint, reason } = error;
  const [status, detailOf] = FORMATS[reason ?? ''] ?? defaultFormat(error);
  const message = clip(error.message, MAX_MESSAGE_LENGTH);
  return { status, body: { detail: detailOf(error), error: { code, message, hint, reason } } };
}

export function errorReply(error: AppError): Response {
  const { status, body } = renderError(error);
  return errorResponse(error, body, status);
}
