import { AppError } from '@quarterdeck/base';
import { MAX_SUMMARY_LENGTH, RequestKind, RequestStatus } from '@quarterdeck/coordinator-protocol';
import { changes, ok } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { effectOf, requestToAnswer, unknownRequest } from '../sessions/answering.js';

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
    if (given.allow === undefined && !given.answer?.trim() && !dry_run) {
      throw new AppError('invalid_input', 'No answer was given, so nothing was sent.', {
        hint: 'Pass allow, true or false, for a permission. Pass answer for a question.',
      });
    }
    const coordinator = await context.coordinator();
    const request = await requestToAnswer(coordinator, request_id, given, context);
    if (dry_run) {
      const effect = effectOf(request, given, context.services.redactor);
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
