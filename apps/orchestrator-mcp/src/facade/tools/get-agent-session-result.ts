import { AppError } from '@quarterdeck/base';
import { failed, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { answerView } from '../sessions/answer-view.js';
import { WaitSeconds } from '../sessions/delegation.js';
import { retryWhileUnavailable } from '../sessions/retry.js';
import { sessionFactsOf } from '../sessions/session-facts.js';
import { unknownSession } from '../sessions/sessions.js';
import { replyFor, TurnReply } from '../sessions/turn-reply.js';
import { isFinal, isOver } from '../sessions/turn-state.js';

export const getAgentSessionResult = defineTool({
  name: 'get_agent_session_result',
  title: "Get a session's result",
  description:
    "The answer of a session's newest turn. With timeout_seconds it waits for a turn that is under way.",
  input: z.object({
    session_id: z.string().trim().min(1),
    timeout_seconds: WaitSeconds,
    offset: z.int().min(0).default(0),
    part: z.enum(['text', 'data']).default('text').describe('data gives result_data as JSON in result_text.'),
  }),
  output: TurnReply,
  annotations: READS,
  cli: { view: answerView },
  async handler({ session_id, timeout_seconds, ...page }, context) {
    const sessions = await context.sessions();
    const turn = await sessions.newest(session_id, context.signal);
    if (!turn) throw unknownSession(session_id);
    if (isFinal(turn) || turn.session.requests?.length) return replyFor(sessions, turn, context, page);
    if (timeout_seconds) {
      return retryWhileUnavailable(sessions, context, async (current) =>
        replyFor(current, await current.wait(session_id, undefined, context), context, page),
      );
    }
    if (isOver(turn)) return replyFor(sessions, turn, context, page);

    const { fields, note } = sessionFactsOf(turn, context.services.redactor);
    const tooEarly = new AppError(
      'conflict',
      `Session ${session_id} has no result yet: it is ${turn.status}. ${turn.reason ?? ''}`.trim() + note,
      {
        hint: 'Call again with timeout_seconds to wait for it.',
        retryable: true,
      },
    );
    return failed(tooEarly, { session_id, run_id: turn.run?.run_id, status: turn.status, ...fields });
  },
});
