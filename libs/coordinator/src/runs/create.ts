import { AppError, isAppError } from '@quarterdeck/base';
import type { RunAccepted } from '@quarterdeck/coordinator-protocol';
import type { Caller } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { draftRun, type Request } from './draft.js';
import { idempotencyOf, replay } from './idempotency.js';
import { resumeSession } from './resume.js';
import { startSession } from './start.js';

/** Accepts a start or a resume: all of it is stored, or nothing. */
export async function createRun(deps: Dependencies, caller: Caller, given: Request): Promise<RunAccepted> {
  const { store, limits } = deps;
  const request = {
    ...given,
    parent_session_id: caller.session?.session_id ?? given.parent_session_id ?? null,
  };
  const key = idempotencyOf(caller, request);
  const earlier = await replay(store.db, caller, key);
  if (earlier) return earlier;

  const draft = await draftRun(deps, caller, request);
  const { run_id, session_id } = Object.assign(draft.run, key);
  try {
    const busy_run_id = await store.transaction(async (tx) => {
      if (request.type === 'resume_session') return resumeSession(tx, limits, caller, draft);
      await startSession(tx, limits, caller, draft);
      return undefined;
    });
    return { run_id, session_id, status: 'pending', busy_run_id };
  } catch (error) {
    // The same request may have come twice at once.
    const winner = await replay(store.db, caller, key);
    if (winner) return winner;
    throw isAppError(error) && error.reason === 'duplicate_row'
      ? new AppError('conflict', `Session '${session_id}' already exists`, {
          hint: 'Resume it, or choose another id.',
        })
      : error;
  }
}
