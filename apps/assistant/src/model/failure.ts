import { clip, isRecord, messageOf, systemCode } from '@quarterdeck/base';
import { APIError } from 'openai';
import { TurnError } from '../errors.js';

interface Traits {
  /** `once` for a reply that is wrong in a way which a second try rarely mends. */
  retry: 'no' | 'once' | 'yes';
  /** Whether it counts against the circuit breaker. */
  isOutage: boolean;
  waitMs?: number;
}

export class ModelFailure extends TurnError {
  constructor(
    message: string,
    readonly traits: Traits,
  ) {
    super('gemini_api_error', message, traits.retry !== 'no');
  }
}

const HINTS: Record<number, string> = {
  401: 'Check GEMINI_API_KEY.',
  403: 'Check GEMINI_API_KEY.',
  404: 'Check GEMINI_MODEL, GEMINI_ESCALATION_MODEL and GEMINI_BASE_URL.',
};

/** Gemini wraps its error in an array, and OpenAI's client unwraps only a plain one. */
function bodyOf({ error }: { error: unknown }): Record<string, unknown> {
  const first: unknown = Array.isArray(error) ? error[0] : error;
  if (!isRecord(first)) return {};
  return isRecord(first.error) ? first.error : first;
}

export function toModelFailure(error: unknown): ModelFailure {
  if (error instanceof ModelFailure) return error;
  const { status: httpStatus, headers } =
    error instanceof APIError ? (error as APIError) : { status: undefined, headers: undefined };
  const body = error instanceof APIError ? bodyOf(error as APIError) : {};
  const status = httpStatus ?? (typeof body.code === 'number' ? body.code : undefined);
  if (status === undefined) {
    const message = `The connection to Gemini failed (${systemCode(error) ?? clip(messageOf(error), 200)}). Check GEMINI_BASE_URL and the network.`;
    return new ModelFailure(message, { retry: 'yes', isOutage: true });
  }
  const said = `Gemini answered ${status}${typeof body.message === 'string' ? `: ${clip(body.message.trim(), 500)}` : '.'}`;
  if (status >= 500) return new ModelFailure(`${said} Try again shortly.`, { retry: 'yes', isOutage: true });
  if (status !== 429) {
    const hint = /API.key/i.test(said) ? HINTS[401] : HINTS[status];
    return new ModelFailure([said, hint].filter(Boolean).join(' '), { retry: 'no', isOutage: false });
  }
  const details = JSON.stringify(body.details ?? []);
  // A daily quota names a short delay too, which would be waited out in vain.
  if (/"quotaId":"[^"]*PerDay/.test(details))
    return new ModelFailure(
      `${said} Today's quota is used up: wait until tomorrow, or change GEMINI_MODEL.`,
      { retry: 'no', isOutage: false },
    );
  const seconds =
    Number.parseFloat(/"retryDelay":"([\d.]+)s"/.exec(details)?.[1] ?? headers?.get('retry-after') ?? '') ||
    0;
  return new ModelFailure(`${said} Try again in ${Math.ceil(seconds) || 'a few'} s.`, {
    retry: 'yes',
    isOutage: false,
    waitMs: seconds * 1000,
  });
}
