import {
  type CoordinatorClient,
  ExecutionMode,
  JsonObject,
  type RunAccepted,
  type RunRequest,
} from '@quarterdeck/coordinator-client';
import {
  clip,
  failed,
  isToolError,
  linkedController,
  ok,
  type Outcome,
  type ToolContext,
  ToolError,
} from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { callerOf } from '../caller.js';
import type { Services } from '../services.js';
import { type Answer, answerOf } from './answer.js';
import { turnsFor } from './turns.js';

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
});
type TurnInput = z.output<typeof TurnInput>;

/** The part of a run's request that comes from those arguments and from the caller. */
export async function requestFor(
  input: TurnInput,
  context: ToolContext<Services>,
): Promise<Omit<RunRequest, 'type'>> {
  const parameters = parametersOf(input);
  const caller = callerOf(context);
  const demands = caller.demands();
  if (input.mode === 'async_callback' && !caller.sessionId) {
    throw new ToolError(
      'invalid_input',
      'Mode async_callback needs the X-Agent-Session-Id header: there is no session to call back.',
      {
        hint: 'Use mode async_poll, then get_agent_session_result.',
      },
    );
  }
  // A run with an unknown parent leaves the coordinator's database locked, for every user.
  if (
    caller.sessionId &&
    !(await (await context.services.coordinatorFor(context)).getSession(caller.sessionId, context.signal))
  ) {
    throw new ToolError(
      'not_found',
      `The X-Agent-Session-Id header names no session: "${clip(caller.sessionId, 100)}".`,
      {
        hint: "Correct or remove the header in the MCP client's configuration.",
      },
    );
  }
  return {
    parameters,
    execution_mode: input.mode,
    parent_session_id: caller.sessionId,
    additional_demands: demands,
  };
}

function parametersOf({ prompt, parameters }: TurnInput): JsonObject {
  if (prompt === undefined && parameters === undefined) {
    throw new ToolError('invalid_input', 'The agent was given nothing to do.', {
      hint: "Pass prompt, or parameters that fit the blueprint's parameters_schema.",
    });
  }
  if (prompt !== undefined && (parameters?.prompt ?? prompt) !== prompt) {
    throw new ToolError('invalid_input', 'prompt and parameters.prompt differ.', {
      hint: 'Pass only one of them.',
    });
  }
  const merged = prompt === undefined ? { ...parameters } : { ...parameters, prompt };
  const { length } = JSON.stringify(merged);
  if (length > MAX_PARAMETERS_LENGTH) {
    throw new ToolError(
      'limit_exceeded',
      `The input is ${length} characters of JSON; the limit is ${MAX_PARAMETERS_LENGTH}.`,
      {
        hint: 'Put the material in a file, and name the file in the prompt.',
      },
    );
  }
  return merged;
}

/** Submits a run and answers as its mode asks. Once work may exist, every reply names the session. */
export async function delegate(
  request: RunRequest & { session_id: string },
  context: ToolContext<Services>,
): Promise<Outcome<Answer>> {
  const { services, uninterrupted } = context;
  const coordinator = await services.coordinatorFor(context);
  let accepted: RunAccepted;
  try {
    accepted = await uninterrupted((signal) => submit(request, coordinator, signal));
  } catch (error) {
    if (!isToolError(error, 'unavailable', 'timeout', 'upstream')) throw error;
    const { session_id } = request;
    const hint = `${error.hint} The run may have been accepted: call get_agent_session_status for ${session_id} before sending it again.`;
    return failed(new ToolError(error.code, error.message, { hint, retryable: error.retryable }), {
      session_id,
    });
  }

  const { session_id, run_id } = accepted;
  const queued = { session_id, run_id, status: 'pending' as const };
  if (request.execution_mode === 'async_poll') {
    return ok(`Session ${session_id} is queued. Call get_agent_session_result for its answer.`, queued);
  }
  if (request.execution_mode === 'async_callback') {
    return ok(
      `Session ${session_id} is queued. End your turn: you are resumed with its outcome. If no callback comes, get_agent_session_result has it.`,
      queued,
    );
  }
  try {
    return await follow(accepted, context);
  } catch (error) {
    if (!isToolError(error)) throw error;
    const hint = `${error.hint} Do not send the work again: call get_agent_session_result for ${session_id}.`;
    const message = `Session ${session_id} was accepted, but following it failed. ${error.message}`;
    return failed(new ToolError(error.code, message, { hint, retryable: false }), { session_id, run_id });
  }
}

/** Gives up on a silent coordinator by itself, since the error of the call's time limit names no session. */
async function follow(
  { session_id, run_id }: RunAccepted,
  context: ToolContext<Services>,
): Promise<Outcome<Answer>> {
  const { controller, release } = linkedController(context.signal);
  const giveUp = (): void =>
    controller.abort(
      new ToolError('timeout', 'The coordinator stopped answering.', {
        hint: 'Check it with the doctor command.',
      }),
    );
  const timer = setTimeout(giveUp, context.deadline + LAST_READING_MS - Date.now());
  const bounded = { ...context, signal: controller.signal };
  try {
    return await answerOf(await (await turnsFor(context)).wait(session_id, run_id, bounded), bounded);
  } finally {
    clearTimeout(timer);
    release();
  }
}

async function submit(
  request: RunRequest & { session_id: string },
  coordinator: CoordinatorClient,
  signal: AbortSignal,
): Promise<RunAccepted> {
  try {
    return await coordinator.createRun(request, signal);
  } catch (error) {
    // A start that is refused for its blueprint leaves a session that stays pending for ever.
    if (request.type === 'start_session' && isToolError(error, 'not_configured')) {
      // The refusal is what the caller needs to hear, even if tidying up fails too.
      await coordinator.deleteSession(request.session_id, signal).catch(() => false);
    }
    throw error;
  }
}
