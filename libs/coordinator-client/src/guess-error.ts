// Upstream's coordinator, and older versions of ours, send only a status and a `detail`.
import { clip, ERROR_CODES, type ErrorCode } from '@quarterdeck/base';
import type { CoordinatorError } from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';

export const CHECK_ADDRESS = 'Check that AGENT_ORCHESTRATOR_API_URL is the address of a running coordinator.';
const FIX_BLUEPRINT = "Repair the blueprint in the coordinator's agents folder, or use another one.";
const HINTS: Partial<Record<ErrorCode, string>> = {
  limit_exceeded: 'Do the work in fewer sessions, or raise the limit on the coordinator.',
  not_configured: 'Run the doctor command, which says what is missing.',
  forbidden: 'An agent can act only on the sessions that it started, and theirs.',
};

const Reason = z.object({
  error: z.string().optional(),
  message: z.string(),
  hint: z.string().optional(),
  validation_errors: z.array(z.object({ path: z.string(), message: z.string() })).default([]),
  parameters_schema: z.unknown().optional(),
});
const Malformed = z.array(z.object({ loc: z.array(z.union([z.string(), z.number()])), msg: z.string() }));
const ErrorReply = z.object({ detail: z.union([z.string(), Malformed, Reason]) });
type Detail = z.output<typeof ErrorReply>['detail'];

/** The error that such a reply most likely means. Its message is empty if the reply has no `detail`. */
export function guessError(status: number, body: unknown): CoordinatorError {
  const detail = ErrorReply.safeParse(body).data?.detail;
  const named = typeof detail === 'object' && !Array.isArray(detail) ? detail : undefined;
  const [code, hint] = (named && classifyReason(named)) ?? classifyStatus(status, detail);
  const message = detail === undefined ? '' : describe(detail);
  return { code, message, hint: named?.hint ?? hint, reason: named?.error };
}

function describe(detail: Detail): string {
  if (typeof detail === 'string') return detail;
  if (Array.isArray(detail)) return detail.map(({ loc, msg }) => `${loc.join('.')}: ${msg}`).join('; ');
  return [detail.message, ...detail.validation_errors.map(({ path, message }) => `${path}: ${message}`)].join(
    '; ',
  );
}

function classifyReason(detail: z.output<typeof Reason>): [ErrorCode, string] | undefined {
  switch (detail.error) {
    case 'parameter_validation_failed':
      return [
        'invalid_input',
        `Pass parameters that fit ${clip(JSON.stringify(detail.parameters_schema ?? {}), 4000)}`,
      ];
    case 'procedural_agent_no_resume':
      return ['invalid_input', 'Start a new session instead.'];
    case 'script_not_found':
    case 'mcp_ref_resolution_failed':
    case 'missing_required_mcp_config':
      return ['not_configured', FIX_BLUEPRINT];
    case 'unknown_agent':
      return ['not_found', 'Call list_agent_blueprints for the names.'];
    default: {
      // Older versions of our coordinator put some of our error codes here.
      const code = ERROR_CODES.find((known) => known === detail.error);
      const hint = detail.hint ?? (code && HINTS[code]);
      return code && hint ? [code, hint] : undefined;
    }
  }
}

function classifyStatus(status: number, detail: Detail | undefined): [ErrorCode, string] {
  // An invalid or expired token is a 403 here; no route checks permissions.
  if (status === 401 || status === 403) return ['authentication', 'Check the token.'];
  if ([429, 502, 503, 504].includes(status)) return ['unavailable', 'Try again shortly.'];
  if (status >= 500) return ['upstream', "The coordinator's log has the cause."];
  if (detail === undefined) return ['upstream', CHECK_ADDRESS];
  if (status === 404) return ['not_found', CHECK_ADDRESS];
  if (status === 409) return ['conflict', "Check the session's status, then try again."];
  // A 422 about the request lists its fields; any other is about a blueprint's files.
  if (status === 422 && !Array.isArray(detail)) return ['not_configured', FIX_BLUEPRINT];
  return ['invalid_input', 'Correct the request and send it again.'];
}
