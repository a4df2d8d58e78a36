import { AppError, isAppError, linkedController } from '@quarterdeck/base';
import { tokenExpired } from './errors.js';
import type { Principal } from './principal.js';

const CHECK_EVERY_MS = 1000;

/**
 * Calls `end` once, when the principal's token is revoked or can no longer be checked, until the returned
 * function is called. A stream also ends when an OAuth token expires. A single call does not: those tokens
 * may last only minutes, and the caller would lose the answer to a change that was made.
 *
 * @example outgoing.once('close', watchAccess(principal, 'stream', () => outgoing.destroy()));
 */
export function watchAccess(
  { recheck, expiresAt }: Principal,
  kind: 'call' | 'stream',
  end: (reason: AppError) => void,
): () => void {
  const endsAt = kind === 'stream' ? expiresAt : undefined;
  if (!recheck && endsAt === undefined) return () => undefined;
  let isWatching = true;
  const stop = (): void => {
    isWatching = false;
    clearInterval(timer);
  };
  const fail = (error: unknown): void => {
    if (!isWatching) return;
    stop();
    end(
      isAppError(error)
        ? error
        : new AppError('unavailable', 'The token can no longer be checked.', { hint: 'Try again.' }),
    );
  };
  const timer = setInterval(() => {
    if (endsAt !== undefined && Date.now() >= endsAt) fail(tokenExpired('Fetch a new one.'));
    else recheck?.().catch(fail);
  }, CHECK_EVERY_MS).unref();
  return stop;
}

/** A `linkedController` that also aborts, with the reason, when `watchAccess` ends the principal's access. */
export function accessController(
  principal: Principal,
  kind: 'call' | 'stream',
  ...parents: (AbortSignal | undefined)[]
): ReturnType<typeof linkedController> {
  const { controller, release } = linkedController(...parents);
  const stopWatching = watchAccess(principal, kind, (reason) => controller.abort(reason));
  return {
    controller,
    release() {
      stopWatching();
      release();
    },
  };
}
