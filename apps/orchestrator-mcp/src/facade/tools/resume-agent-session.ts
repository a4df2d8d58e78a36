import { AppError } from '@quarterdeck/base';
import { IfBusy } from '@quarterdeck/coordinator-protocol';
import { changes, failed } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { answerView } from '../sessions/answer-view.js';
import { hasLevel, LEVELS } from '../sessions/api-level.js';
import { delegate, requestFor, TurnInput } from '../sessions/delegation.js';
import { sessionFactsOf } from '../sessions/session-facts.js';
import { unknownSession } from '../sessions/sessions.js';
import { TurnReply } from '../sessions/turn-reply.js';
import { isUnderWay } from '../sessions/turn-state.js';

export const resumeAgentSession = defineTool({
  name: 'resume_agent_session',
  title: 'Resume an agent session',
  description:
    'Give a session a further prompt. It keeps its history. if_busy says what happens while it is at work. ' +
    "merge_target first merges the target's tip into its worktree. " +
    'The rest is as in start_agent_session, and holds from now on.',
  input: z.object({
    session_id: z.string().trim().min(1),
    ...TurnInput.shape,
    if_busy: IfBusy.default('refuse'),
    merge_target: z.boolean().optional(),
  }),
  output: TurnReply,
  startsRun: true,
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  cli: { positional: ['session_id', 'prompt'], view: answerView },
  async handler({ session_id, if_busy, merge_target, ...input }, context) {
    const request = requestFor(input, context);
    const sessions = await context.sessions();
    const turn = await sessions.newest(session_id, context.signal);
    if (!turn) throw unknownSession(session_id);
    const isSteerable = await hasLevel(sessions.coordinator, LEVELS.steering, context.signal);
    // Upstream's runner fails a resume that finds its session busy, and the session with it.
    if (if_busy === 'refuse' && isUnderWay(turn.status)) {
      const { fields, note } = sessionFactsOf(turn, context.services.redactor);
      const otherwise = isSteerable
        ? ' Or pass if_busy "queue" to send it after this turn, or if_busy "interrupt" to end this turn for it.'
        : '';
      const message = `Session ${session_id} is still ${turn.status}, so nothing was sent.${note}`;
      const hint = `Wait with get_agent_session_result and timeout_seconds, then resume it.${otherwise}`;
      const busy = new AppError('conflict', message, { hint, retryable: true });
      return failed(busy, { session_id, status: turn.status, ...fields });
    }
    // A coordinator that knows if_busy also refuses a session that has become busy since that look.
    const steering = isSteerable || if_busy !== 'refuse' ? { if_busy } : {};
    return delegate(
      sessions,
      { ...request, ...steering, merge_target, type: 'resume_session', session_id },
      context,
    );
  },
});
