import { AppError } from '@quarterdeck/base';
import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { answerView } from '../sessions/answer-view.js';
import { delegate, requestFor, TurnInput } from '../sessions/delegation.js';
import { unknownSession } from '../sessions/sessions.js';
import { TurnReply } from '../sessions/turn-reply.js';
import { isUnderWay } from '../sessions/turn-state.js';

export const resumeAgentSession = defineTool({
  name: 'resume_agent_session',
  title: 'Resume an agent session',
  description:
    'Give a further prompt to a session whose turn has ended. It keeps its history. Modes are as in start_agent_session.',
  input: z.object({ session_id: z.string().trim().min(1), ...TurnInput.shape }),
  output: TurnReply,
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  cli: { positional: ['session_id', 'prompt'], view: answerView },
  async handler({ session_id, ...input }, context) {
    const request = requestFor(input, context);
    const sessions = await context.sessions();
    const turn = await sessions.newest(session_id, context.signal);
    if (!turn) throw unknownSession(session_id);
    // A runner fails a resume that finds its session busy, and the session with it.
    if (isUnderWay(turn.status)) {
      throw new AppError('conflict', `Session ${session_id} is still ${turn.status}, so nothing was sent.`, {
        hint: 'Wait with get_agent_session_result and timeout_seconds, then resume it.',
        retryable: true,
      });
    }
    return delegate(sessions, { ...request, type: 'resume_session', session_id }, context);
  },
});
