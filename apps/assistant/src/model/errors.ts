import {
  AppError,
  type AppErrorOptions,
  type ErrorCode,
  isAppError,
  messageOf,
  type Redactor,
  systemCode,
} from '@quarterdeck/base';
import * as z from 'zod';

/**
 * The code says what follows. `unavailable` is an outage: it is retried and counts against the breaker.
 * A retryable `limit_exceeded` is retried after `details.waitMs`, and a retryable `upstream` once.
 */
export function modelError(code: ErrorCode, message: string, options: AppErrorOptions): AppError {
  return new AppError(code, message, { ...options, reason: 'gemini_api_error' });
}

const Detail = z.object({
  retryDelay: z.string().optional(),
  violations: z.array(z.object({ quotaId: z.string().optional() })).optional(),
});
const ErrorFields = z.object({
  code: z.number().optional().catch(undefined),
  message: z.string().optional().catch(undefined),
  details: z.array(Detail.catch({})).catch([]),
});
const Wrapped = z.object({ error: ErrorFields }).transform(({ error }) => error);
/** Gemini wraps its error in an array; other services at the same kind of address do not. */
const ErrorBody = z
  .preprocess((body): unknown => (Array.isArray(body) ? body[0] : body), z.union([Wrapped, ErrorFields]))
  .catch({ details: [] });

const CHECK_KEY = 'Check GEMINI_API_KEY.';
const REPHRASE = 'Ask in other words, or start a new thread.';
const HINTS: Record<number, string> = {
  // Gemini answers a wrong key with 400 too, and does not always mark it as such.
  400: `${CHECK_KEY} If the key is right, ask in other words, or start a new thread.`,
  401: CHECK_KEY,
  403: CHECK_KEY,
  404: 'Check GEMINI_MODEL, GEMINI_ESCALATION_MODEL and GEMINI_BASE_URL.',
};

/** The error that Gemini sent as a reply's body or, without `response`, in the middle of a stream. */
export function reportedError(body: unknown, redactor: Redactor, response?: Response): AppError {
  const { code, message, details } = ErrorBody.parse(body);
  const status = response?.status ?? code;
  const words = message ? `: ${redactor.mask(message.trim(), { byShape: true, maxLength: 500 })}` : '.';
  const said = `Gemini answered ${status ?? 'with an error'}${words}`;
  if (status === undefined || status >= 500)
    return modelError('unavailable', said, { hint: 'Try again shortly.' });
  if (status !== 429)
    return modelError('upstream', said, {
      hint: HINTS[status] ?? (status < 400 ? 'Check GEMINI_BASE_URL.' : REPHRASE),
    });
  // A daily quota names a short delay too, which would be waited out in vain.
  if (details.some(({ violations }) => violations?.some(({ quotaId }) => quotaId?.includes('PerDay'))))
    return modelError('limit_exceeded', said, {
      hint: "Today's quota is used up: wait until tomorrow, or change GEMINI_MODEL.",
    });
  const delay =
    details.find(({ retryDelay }) => retryDelay)?.retryDelay ?? response?.headers.get('retry-after');
  const seconds = Number.parseFloat(delay ?? '') || 0;
  return modelError('limit_exceeded', said, {
    hint: `Try again in ${Math.ceil(seconds) || 'a few'} s.`,
    retryable: true,
    details: { waitMs: seconds * 1000 },
  });
}

/** Any error of a request that is not explained yet comes from its connection. */
export function toModelError(error: unknown, redactor: Redactor): AppError {
  if (isAppError(error)) return error;
  const cause = systemCode(error) ?? redactor.mask(messageOf(error), { byShape: true, maxLength: 200 });
  return modelError('unavailable', `The connection to Gemini failed (${cause}).`, {
    hint: 'Check GEMINI_BASE_URL and the network.',
    cause: error,
  });
}
