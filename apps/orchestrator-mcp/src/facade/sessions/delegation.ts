import { AppError, clip, isAppError, withTimeLimit } from '@quarterdeck/base';
import {
  ExecutionMode,
  JsonObject,
  type RunAccepted,
  type RunRequest,
  type SessionStatus,
} from '@quarterdeck/coordinator-protocol';
import { failed, ok, type Outcome, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { callerOf } from '../caller.js';
import type { FacadeCall } from '../define-tool.js';
import { PreparationInput } from '../worktrees/preparation.js';
import { checkArguments } from './api-level.js';
import { checkBlueprint } from './blueprint-check.js';
import { refuseIgnoredSettings } from './ignored-settings.js';
import { retryWhileUnavailable } from './retry.js';
import { sessionFactsOf } from './session-facts.js';
import type { Sessions, Submission } from './sessions.js';
import { Steering } from './steering.js';
import { replyFor, type TurnReply } from './turn-reply.js';
import { isFinal, isUnderWay, turnOf } from './turn-state.js';

/** @limit The characters of a turn's prompt and parameters, as JSON. More are refused. */
const MAX_PARAMETERS_LENGTH = 100_000;
/** How long past its deadline a wait may still read. It ends before the call's own time limit. */
const LAST_READING_MS = 4000;

export const WaitSeconds = z.number().min(1).max(3600).optional();

/** The arguments that starting and resuming share. */
export const TurnInput = z.object({
  prompt: z.string().optional(),
  parameters: JsonObject.optional(),
  mode: ExecutionMode.default('sync'),
  timeout_seconds: WaitSeconds,
  ...Steering.shape,
  ...PreparationInput.shape,
});
type TurnInput = z.output<typeof TurnInput>;

/** The part of a run's request that comes from those arguments and from the caller. */
export function requestFor(input: TurnInput, context: FacadeCall): Omit<RunRequest, 'type'> {
  const parameters = parametersOf(input);
  const caller = callerOf(context);
  const demands = caller.demands();
  if (input.mode === 'async_callback' && !caller.sessionId) {
    throw new AppError(
      'invalid_input',
      'Mode async_callback needs the X-Agent-Session-Id header: there is no session to call back.',
      {
        hint: 'Use mode async_poll, then get_agent_session_result.',
      },
    );
  }
  return {
    parameters,
    execution_mode: input.mode,
    parent_session_id: caller.sessionId,
    additional_demands: demands,
    model: input.model || undefined,
    effort: input.effort || undefined,
    ask: input.ask,
    max_cost_usd: input.max_cost_usd,
    max_tokens: input.max_tokens,
    ...PreparationInput.parse(input),
  };
}

function parametersOf({ prompt, parameters }: TurnInput): JsonObject {
  if (!prompt?.trim() && parameters === undefined) {
    throw new AppError('invalid_input', 'The agent was given nothing to do.', {
      hint: "Pass prompt, or parameters that fit the blueprint's parameters_schema.",
    });
  }
  if (prompt !== undefined && (parameters?.prompt ?? prompt) !== prompt) {
    throw new AppError('invalid_input', 'prompt and parameters.prompt differ.', {
      hint: 'Pass only one of them.',
    });
  }
  const merged = prompt === undefined ? { ...parameters } : { ...parameters, prompt };
  const { length } = JSON.stringify(merged);
  if (length > MAX_PARAMETERS_LENGTH) {
    throw new AppError(
      'limit_exceeded',
      `The input is ${length} characters of JSON; the limit is ${MAX_PARAMETERS_LENGTH}.`,
      {
        hint: 'Put the material in a file, and name the file in the prompt.',
      },
    );
  }
  return merged;
}

async function checkParent(
  { coordinator }: Sessions,
  { parent_session_id }: Submission,
  signal: AbortSignal,
): Promise<void> {
  if (!parent_session_id || (await coordinator.getSession(parent_session_id, signal))) return;
  throw new AppError(
    'not_found',
    `The X-Agent-Session-Id header names no session: "${clip(parent_session_id, 100)}".`,
    {
      hint: "Correct or remove the header in the MCP client's configuration.",
    },
  );
}

/** Submits a run and answers as its mode asks. Once work may exist, every reply names the session. */
export async function delegate(
  sessions: Sessions,
  request: Submission,
  context: FacadeCall,
): Promise<Outcome<TurnReply>> {
  await checkArguments(sessions.coordinator, request, context.signal);
  await refuseIgnoredSettings(sessions.coordinator, request, context);
  // A check runs before the request is sent, or after it was refused.
  let mayExist = true;
  const check = async (): Promise<void> => {
    mayExist = false;
    await checkParent(sessions, request, context.signal);
    if (request.agent_name) await checkBlueprint(sessions.coordinator, request.agent_name, context);
    mayExist = true;
  };
  let accepted: RunAccepted;
  try {
    accepted = await sessions.submit(request, check, context);
  } catch (error) {
    if (!mayExist || !isAppError(error, 'unavailable', 'timeout', 'upstream')) throw error;
    const { session_id } = request;
    const hint = `${error.hint} The run may have been accepted: call get_agent_session_status for ${session_id} before sending it again.`;
    return failed(new AppError(error.code, error.message, { hint, retryable: error.retryable }), {
      session_id,
    });
  }

  const { session_id, run_id } = accepted;
  const { status } = turnOf(
    { session_id, status: 'finished' },
    { ...accepted, error: null },
    context.services.redactor,
  );
  if (request.execution_mode !== 'sync')
    return acknowledge(sessions, request, { ...accepted, status }, context);
  try {
    context.progress({ message: `Session ${session_id} is ${status}.` });
    return await follow(sessions, accepted, isUnderWay(status), context);
  } catch (error) {
    if (!isAppError(error)) throw error;
    const hint = `${error.hint} Do not send the work again: call get_agent_session_result for ${session_id}.`;
    const message = `Session ${session_id} was accepted, but following it failed. ${error.message}`;
    return failed(new AppError(error.code, message, { hint, retryable: false }), { session_id, run_id });
  }
}

/** The reply of a call that does not wait for its run. */
async function acknowledge(
  sessions: Sessions,
  request: Submission,
  {
    session_id,
    run_id,
    status,
    replayed,
    busy_run_id,
  }: Omit<RunAccepted, 'status'> & { status: SessionStatus },
  { signal, services }: FacadeCall,
): Promise<Outcome<TurnReply>> {
  const isRepeat = Boolean(request.idempotency_key && replayed);
  const { title, reference, ask } = request;
  const asSent = { session_id, status, title, reference, requests: ask ? [] : undefined };
  // Only a session with a past has more to tell. The run is accepted, so a failure to read it is no error.
  const hasPast =
    (isRepeat || request.type === 'resume_session') && (await sessions.coordinator.isOurs(signal));
  const known = hasPast ? await sessions.newest(session_id, signal).catch(() => undefined) : undefined;
  const { fields, note } = sessionFactsOf(
    { session: known?.session ?? asSent, run: undefined, status },
    services.redactor,
  );
  const busy = request.if_busy === 'interrupt' ? 'is being interrupted' : 'ends first';
  const state = isRepeat
    ? `This idempotency_key has already started session ${session_id}, which is ${status}.`
    : `Session ${session_id} is queued.${busy_run_id ? ` Its turn ${busy_run_id} ${busy}.` : ''}`;
  const next =
    request.execution_mode === 'async_callback' && !isRepeat
      ? 'End your turn: you are resumed with its outcome. If no callback comes, get_agent_session_result has it.'
      : 'Call get_agent_session_result for its answer.';
  return (note ? warning : ok)(`${state}${note} ${next}`, { session_id, run_id, status, ...fields });
}

/** Gives up on a silent coordinator by itself, since the error of the call's time limit names no session. */
function follow(
  first: Sessions,
  { session_id, run_id }: RunAccepted,
  wasUnderWay: boolean,
  context: FacadeCall,
): Promise<Outcome<TurnReply>> {
  const onTimeout = (): AppError =>
    new AppError('timeout', 'The coordinator stopped answering.', {
      hint: 'Check it with the doctor command.',
    });
  const ms = context.deadline.plus(LAST_READING_MS).leftMs;
  return withTimeLimit({ ms, signal: context.signal, onTimeout }, (signal) => {
    const bounded = { ...context, signal };
    return retryWhileUnavailable(first, bounded, async (sessions) => {
      const turn = await sessions.wait(session_id, run_id, bounded);
      // A repeated idempotency_key may give a run that ended long ago.
      return replyFor(sessions, { ...turn, hasJustEnded: wasUnderWay && isFinal(turn) }, bounded);
    });
  });
}
