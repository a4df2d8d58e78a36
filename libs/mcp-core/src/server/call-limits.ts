import { AppError, Deadline, isAppError } from '@quarterdeck/base';
import type { Tool } from '../tools/define-tool.js';

/** @limit A tool call, unless its tool or its timeout_seconds allows more. It then fails with `timeout`. */
const DEFAULT_LIMIT_SECONDS = 45;
/** Between a wait's deadline and the time limit, for the last readings and the reply. */
const REPLY_SECONDS = 5;
const MAY_HAVE_CHANGED =
  'A change that had begun may still complete: read the current state before you repeat it.';

/** When a call's waits give up with a warning, and the later limit at which the call itself fails. */
export function limitsOf<Services>(
  tool: Tool<Services>,
  { timeout_seconds: asked }: Record<string, unknown>,
): { deadline: Deadline; ms: number; onTimeout: () => AppError } {
  const usual = (tool.timeLimitSeconds ?? DEFAULT_LIMIT_SECONDS) - 0.5;
  const waitSeconds = typeof asked === 'number' ? asked : Math.max(usual - REPLY_SECONDS, usual / 2);
  const limitSeconds = typeof asked === 'number' ? Math.max(usual, asked + REPLY_SECONDS) : usual;
  return {
    deadline: Deadline.in(waitSeconds * 1000),
    ms: limitSeconds * 1000,
    onTimeout: () =>
      new AppError('timeout', `${tool.name} did not finish within ${Math.ceil(limitSeconds)} s.`, {
        hint: 'Check the backend with the doctor command, then call again.',
      }),
  };
}

/** The error for a call that was cut short, given the reason of its signal. */
export function interruption<Services>(tool: Tool<Services>, reason: unknown): AppError {
  const error = isAppError(reason)
    ? reason
    : new AppError('timeout', `${tool.name} was cancelled.`, { hint: 'Call again if it is still wanted.' });
  if (tool.annotations.readOnlyHint) return error;
  return new AppError(error.code, error.message, {
    hint: MAY_HAVE_CHANGED,
    retryable: tool.annotations.idempotentHint,
  });
}
