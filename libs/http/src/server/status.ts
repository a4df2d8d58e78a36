import type { AppError, ErrorCode } from '@quarterdeck/base';

const STATUSES = {
  invalid_input: 400,
  authentication: 401,
  forbidden: 403,
  not_found: 404,
  ambiguous: 409,
  conflict: 409,
  limit_exceeded: 429,
  internal: 500,
  upstream: 502,
  not_configured: 503,
  unavailable: 503,
  timeout: 504,
} as const satisfies Record<ErrorCode, number>;

export function httpStatusOf({ code, reason }: AppError): (typeof STATUSES)[ErrorCode] | 413 {
  return reason === 'too_large' ? 413 : STATUSES[code];
}

/** An error as an HTTP reply. Each server gives the body in the shape that its clients expect. */
export function errorResponse(
  error: AppError,
  body: unknown,
  status: number = httpStatusOf(error),
): Response {
  return Response.json(body, { status, headers: status === 401 ? { 'www-authenticate': 'Bearer' } : {} });
}
