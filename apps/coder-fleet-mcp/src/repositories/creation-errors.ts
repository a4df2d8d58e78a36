import { AppError, isAppError } from '@quarterdeck/base';
import { hasStatus, isUncertain } from '@quarterdeck/coder-client/rules';

const ADOPT_HINT =
  'Call create_agent_task again with the same arguments and adopt: true; it makes only what is missing.';
export const REMOVE_HINT = 'delete_agent with force: true removes the workspace.';

/** The `reason` of an error after which no chat can be created, and of one that left something behind. */
export const [REFUSED, HALFWAY] = ['creation_refused', 'creation_halfway'];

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
  const hint = `${isUncertain(error) ? '' : `${error.hint} `}${ADOPT_HINT} ${REMOVE_HINT}`;
  const options = { hint, retryable: false, reason: HALFWAY, cause: error };
  throw new AppError(error.code, `${exists} ${error.message}`, options);
}

export const ASK_FOR_ROLE = 'Ask a Coder administrator for the role "Coder Agents User" (agents-access).';
export const ASK_FOR_MODEL = 'Ask a Coder administrator to set up a model for Coder Agents that you may use.';

export const refusal = (message: string, hint: string, code: AppError['code'] = 'forbidden'): AppError =>
  new AppError(code, message, { hint, reason: REFUSED });

/** For an answer to the creation of a chat that every further one would get too. */
export function asRefusal(error: unknown): AppError | undefined {
  if (!hasStatus(error, 400, 403, 409, 503)) return undefined;
  if (error.reason) return refusal(error.message, error.hint, error.code);
  if (error.status === 403) return refusal(error.message, ASK_FOR_ROLE);
  return error.status === 400 && /\bno\b.*\bmodel/i.test(error.message)
    ? refusal(error.message, ASK_FOR_MODEL)
    : undefined;
}
