import { AppError, maskUrlPasswords, type Redactor, toAppError } from '@quarterdeck/base';

/** An error's message and hint as one text, which is how replies and events carry them. */
export function errorText({ message, hint }: AppError, redactor: Redactor): string {
  return maskUrlPasswords(redactor.mask(`${message} ${hint}`));
}

/** Says what failed, followed by the cause and its repair where they are known. */
export function failureBecause(
  cause: unknown,
  what: string,
  options: { reason?: string; retryable?: boolean },
): AppError {
  const known = toAppError(cause);
  return new AppError(known?.code ?? 'internal', known ? `${what} ${known.message}` : what, {
    ...options,
    hint: known?.hint ?? "See the assistant's log.",
    cause,
  });
}

/** Why a turn ends when its token does. */
export const accessEnded = ({ code, message, hint }: AppError): AppError =>
  new AppError(code, message, { hint, reason: 'access_ended' });

export const databaseTooSlow = (): AppError =>
  new AppError('timeout', 'The database did not answer within REQUEST_TIMEOUT.', {
    hint: '`quarterdeck-assistant doctor` checks it.',
  });
