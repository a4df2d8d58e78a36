import { AppError, clip, type Redactor } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import type { AgentRequest, RequestAnswer } from '@quarterdeck/coordinator-protocol';
import { namedCallerOf } from '../caller.js';
import type { FacadeCall } from '../define-tool.js';
import { descendsFrom } from './ancestry.js';
import { LEVELS, requireLevel } from './api-level.js';
import { summaryOf } from './requests.js';

export function unknownRequest(requestId: string): AppError {
  return new AppError('not_found', `No request has the id "${clip(requestId, 100)}".`, {
    hint: 'Call list_agent_sessions for the open requests.',
  });
}

/** Reads a request, and throws unless the caller may give this answer as far as the facade can tell. */
export async function requestToAnswer(
  coordinator: CoordinatorClient,
  requestId: string,
  { allow }: RequestAnswer,
  context: FacadeCall,
): Promise<AgentRequest> {
  const { signal } = context;
  await requireLevel(coordinator, LEVELS.steering, 'keeps no requests', signal);
  const request = await coordinator.getRequest(requestId, signal);
  if (!request) throw unknownRequest(requestId);
  const callerId = namedCallerOf(context);
  if (!callerId) return request;

  const refuse = (message: string): AppError =>
    new AppError('forbidden', message, {
      hint: `Leave it to a person, who can run \`orchestrator-mcp attach ${request.session_id}\`.`,
    });
  const asker = await coordinator.getSession(request.session_id, signal);
  if (!asker || !(await descendsFrom(coordinator, asker, callerId, signal)))
    throw refuse("An agent can answer only its descendants' requests.");
  if (allow && request.kind === 'permission')
    throw refuse("Without its run's token, an agent cannot show that it has this right itself.");
  return request;
}

/** What an answer would do, for a dry run. It throws if the request is no longer open. */
export function effectOf(request: AgentRequest, answer: RequestAnswer, redactor: Redactor): string {
  const { request_id, status } = request;
  if (status === 'open') return `${describe(request, answer)}:\n${summaryOf(request, redactor)}`;
  throw new AppError('conflict', `Request ${request_id} is no longer open: it is ${status}.`, {
    hint: 'Call get_agent_session_status for the requests that are.',
  });
}

function describe({ kind, session_id }: AgentRequest, { allow, answer, remember }: RequestAnswer): string {
  const what = `this ${kind} of session ${session_id}`;
  if (typeof allow !== 'boolean' && !answer) return `Leave open ${what}`;
  const verb = allow === false ? 'Deny' : kind === 'permission' && allow ? 'Allow' : 'Answer';
  return `${verb} ${what}${remember ? ', now and whenever it asks the same' : ''}`;
}
