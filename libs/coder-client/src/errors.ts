import { AppError, type ErrorCode, type Redactor } from '@quarterdeck/base';
import { type HttpResponse, requestedWaitMs, type TransportError } from '@quarterdeck/http';
import * as z from 'zod';
import { listOf, maybe, text, time } from './fields.js';

const ErrorBody = z.object({
  message: text,
  detail: text,
  resets_at: time,
  validations: maybe(listOf(z.object({ field: text, detail: text }))),
});

/** Causes for which Coder refuses a request that is well formed. Only a person can remove them. */
type Refusal = 'gateway_off' | 'usage_limit' | 'external_auth';

/** An error that keeps the HTTP status of Coder's answer. */
export class CoderError extends AppError {
  constructor(
    readonly status: number,
    code: ErrorCode,
    message: string,
    options: { hint: string; retryable?: boolean; reason?: Refusal },
  ) {
    super(code, message, options);
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is CoderError {
  return error instanceof CoderError && statuses.includes(error.status);
}

/** Resolves to undefined where Coder answers with one of the statuses. */
export async function unlessStatus<T>(request: Promise<T>, ...statuses: number[]): Promise<T | undefined> {
  try {
    return await request;
  } catch (error) {
    if (hasStatus(error, ...statuses)) return undefined;
    throw error;
  }
}

/** Whether a write that failed may have been carried out all the same. */
export function isUncertain(error: AppError | TransportError): boolean {
  if (error instanceof CoderError)
    return error.status >= 500 ? error.code !== 'conflict' && !error.reason : error.status < 300;
  return 'mayHaveArrived' in error ? error.mayHaveArrived : true;
}

/** Coder's own words, unmasked. An HTML page, as proxies send, has none worth passing on. */
export function explanationOf(response: HttpResponse): string {
  const { message, detail, validations = [] } = ErrorBody.safeParse(response.json()).data ?? {};
  const faults = validations.map((fault) => [fault.field, fault.detail].filter(Boolean).join(': '));
  return [...new Set([message, detail, ...faults])].filter(Boolean).join(' ');
}

export const CHECK_ADDRESS =
  'Check that CODER_URL is the address of the Coder dashboard, with its final scheme and host.';
export const READ_BEFORE_RESENDING =
  'It may or may not have been done: read the current state before you send it again.';

/** For reading one object. Coder's own 404 is JSON; that of a proxy which has lost Coder proves no deletion. */
export function foreignNotFound(response: HttpResponse): CoderError | undefined {
  if (response.status !== 404 || response.json() !== undefined) return undefined;
  return new CoderError(502, 'unavailable', 'Something in front of Coder answered 404 in its place.', {
    hint: `Try again shortly. If it lasts: ${CHECK_ADDRESS}`,
    retryable: true,
  });
}

const ERRORS_BY_STATUS: Record<number, [ErrorCode, string]> = {
  400: ['invalid_input', 'Correct what Coder names, then call again.'],
  401: [
    'authentication',
    'The token is wrong or has expired. Make one with `coder tokens create` and set CODER_SESSION_TOKEN, or run `npx nx secrets coder-fleet-mcp`. Then restart the server.',
  ],
  403: ['forbidden', "Ask a Coder administrator for the permission, or check the token's scope."],
  404: ['not_found', 'It does not exist, or this token may not see it. Check the name and CODER_URL.'],
  409: ['conflict', 'Read the current state, and call again once it allows this.'],
  410: ['not_found', 'It has been deleted.'],
  413: ['limit_exceeded', 'Send a shorter text.'],
};

/** Coder says so with a 503, which is no outage: the request did nothing, and would fail again. */
export function isGatewayOff(response: HttpResponse): boolean {
  return response.status === 503 && /AI[ _-]Gateway/i.test(explanationOf(response));
}

/** Coder gives no codes, so these are known by a field or by their words. */
function refusalIn(response: HttpResponse): [ErrorCode, Refusal, hint: string] | undefined {
  const { resets_at, validations } = ErrorBody.safeParse(response.json()).data ?? {};
  if (isGatewayOff(response))
    return ['forbidden', 'gateway_off', 'Ask a Coder administrator to switch the AI Gateway on.'];
  if (response.status === 409 && resets_at) {
    const hint = `The usage limit resets at ${resets_at}. Call again then, or ask a Coder administrator to raise it.`;
    return ['limit_exceeded', 'usage_limit', hint];
  }
  if (response.status === 403 && validations?.some(({ field }) => field === 'external_auth')) {
    const hint = 'Link your git account in Coder, under Settings, External Authentication. Then call again.';
    return ['forbidden', 'external_auth', hint];
  }
  return undefined;
}

export function toCoderError(
  response: HttpResponse,
  action: string,
  isRead: boolean,
  redactor: Redactor,
): CoderError {
  const { status } = response;
  const words = redactor.mask(explanationOf(response), { byShape: true, maxLength: 600 });
  const message = `Could not ${action}: Coder answered ${status}${words ? `: ${words}` : '.'}`;
  const error = (code: ErrorCode, hint: string, retryable = false): CoderError =>
    new CoderError(status, code, message, { hint, retryable });

  const refusal = refusalIn(response);
  if (refusal) {
    const [code, reason, hint] = refusal;
    return new CoderError(status, code, message, { hint, reason });
  }
  const known = ERRORS_BY_STATUS[status];
  if (known) return error(...known);
  if (status < 400) {
    return /\/login\b/.test(response.header('location') ?? '')
      ? error(...ERRORS_BY_STATUS[401]!)
      : error('not_configured', `Redirects are not followed. ${CHECK_ADDRESS}`);
  }
  if (status === 429) {
    const seconds = Math.max(1, Math.ceil((requestedWaitMs(response) ?? 60_000) / 1000));
    return error('limit_exceeded', `The rate limit is reached. Call again in ${seconds} s.`, true);
  }
  const code = status >= 502 && status <= 504 ? 'unavailable' : 'upstream';
  if (status >= 500 && !isRead) return error(code, READ_BEFORE_RESENDING);
  return error(
    code,
    "Try again shortly. If it lasts, check the deployment's health page.",
    code === 'unavailable',
  );
}
