import { AppError, clip } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import {
  type AgentRequest,
  MAX_SUMMARY_LENGTH,
  type RequestAnswer,
  RequestKind,
  RequestStatus,
} from '@quarterdeck/coordinator-protocol';
import { changes, ok } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { callerOf, runTokenOf } from '../caller.js';
import { defineTool, type FacadeCall } from '../define-tool.js';
import { descendsFrom } from '../sessions/ancestry.js';
import { LEVELS, requireLevel } from '../sessions/api-level.js';
import { summaryOf } from '../sessions/requests.js';

export const answerAgentRequest = defineTool({
  name: 'answer_agent_request',
  title: "Answer an agent's request",
  description:
    'Settle what an agent waits for. A permission takes allow; a question takes answer. With allow false, answer ' +
    'tells the agent why. remember keeps the decision for the session. dry_run only shows the request.',
  input: z.object({
    request_id: z.string().trim().min(1),
    allow: z.boolean().optional(),
    answer: z.string().max(MAX_SUMMARY_LENGTH).optional(),
    remember: z.boolean().optional(),
    dry_run: z.boolean().default(false),
  }),
  output: z.object({
    request_id: z.string(),
    session_id: z.string(),
    kind: RequestKind,
    status: RequestStatus,
    effect: z.string().optional(),
  }),
  // What is allowed may be any command.
  annotations: changes({ destructive: true, idempotent: true, openWorld: true }),
  cli: { positional: ['request_id', 'answer'], view: ({ effect }) => [effect && { verbatim: effect }] },
  async handler({ request_id, dry_run, ...given }, context) {
    const { signal, services } = context;
    if (given.allow === undefined && !given.answer?.trim() && !dry_run) {
      throw new AppError('invalid_input', 'No answer was given, so nothing was sent.', {
        hint: 'Pass allow, true or false, for a permission. Pass answer for a question.',
      });
    }
    const coordinator = await context.coordinator();
    await requireLevel(coordinator, LEVELS.steering, 'keeps no requests', signal);
    const request = await coordinator.getRequest(request_id, signal);
    if (!request) throw unknownRequest(request_id);
    await checkNamedCaller(coordinator, request, given, context);

    if (dry_run) {
      if (request.status !== 'open') {
        throw new AppError('conflict', `Request ${request_id} is no longer open: it is ${request.status}.`, {
          hint: 'Call get_agent_session_status for the requests that are.',
        });
      }
      const effect = `${describe(request, given)}:\n${summaryOf(request, services.redactor)}`;
      return ok(`Request ${request_id} is open. Nothing was sent.`, { ...request, effect });
    }
    const closed = await context.uninterrupted((until) =>
      coordinator.answerRequest(request_id, given, until),
    );
    if (!closed) throw unknownRequest(request_id);
    const kept = given.remember ? ', also for when it asks the same again' : '';
    return ok(
      `Request ${request_id} of session ${closed.session_id} is ${closed.status}${kept}. Call get_agent_session_result with timeout_seconds to wait for the agent.`,
      closed,
    );
  },
});

function unknownRequest(requestId: string): AppError {
  return new AppError('not_found', `No request has the id "${clip(requestId, 100)}".`, {
    hint: 'Call list_agent_sessions for the open requests.',
  });
}

function describe({ kind, session_id }: AgentRequest, { allow, answer, remember }: RequestAnswer): string {
  const what = `this ${kind} of session ${session_id}`;
  if (typeof allow !== 'boolean' && !answer) return `Leave open ${what}`;
  const verb = allow === false ? 'Deny' : kind === 'permission' && allow ? 'Allow' : 'Answer';
  return `${verb} ${what}${remember ? ', now and whenever it asks the same' : ''}`;
}

/**
 * The coordinator judges an agent by its run's token. One that only names itself in a header would pass
 * there as a person, so it is judged here, where its own rights are not known.
 */
async function checkNamedCaller(
  coordinator: CoordinatorClient,
  request: AgentRequest,
  { allow }: RequestAnswer,
  context: FacadeCall,
): Promise<void> {
  const callerId = callerOf(context).sessionId;
  if (!callerId || runTokenOf(context)) return;
  const refuse = (message: string): AppError =>
    new AppError('forbidden', message, {
      hint: `Leave it to a person, who can run \`orchestrator-mcp attach ${request.session_id}\`.`,
    });
  const asker = await coordinator.getSession(request.session_id, context.signal);
  if (!asker || !(await descendsFrom(coordinator, asker, callerId, context.signal)))
    throw refuse("An agent can answer only its descendants' requests.");
  if (allow && request.kind === 'permission')
    throw refuse("Without its run's token, an agent cannot show that it has this right itself.");
}
