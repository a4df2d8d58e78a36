import { AppError, isAppError } from '@quarterdeck/base';
import { isUncertain } from '@quarterdeck/coder-client/rules';

const ADOPT_HINT =
  'Call create_agent_task again with the same arguments and adopt: true; it makes only what is missing.';

/** For the first write of a creation. */
export function explainUncertain(error: unknown): never {
  if (!isAppError(error) || !isUncertain(error)) throw error;
  throw new AppError(error.code, `${error.message} The workspace may exist.`, {
    hint: ADOPT_HINT,
    retryable: false,
    cause: error,
  });
}

/** For any later step: `exists` says what was made before it failed. */
export function explainHalfway(exists: string, error: unknown): never {
  if (!isAppError(error)) throw error;
  const hint = isUncertain(error) ? ADOPT_HINT : `${error.hint} ${ADOPT_HINT}`;
  throw new AppError(error.code, `${exists} ${error.message}`, { hint, retryable: false, cause: error });
}
