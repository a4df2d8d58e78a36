import { AppError } from '@quarterdeck/base';
import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { callerOf } from '../caller.js';
import { defineTool } from '../define-tool.js';
import { descendsFrom } from '../sessions/ancestry.js';
import { WaitSeconds } from '../sessions/delegation.js';
import { unknownSession } from '../sessions/sessions.js';
import { StopReply, stopReply, stopView } from '../sessions/stop-reply.js';

export const stopAgentSession = defineTool({
  name: 'stop_agent_session',
  title: 'Stop an agent session',
  description:
    'Stop a session and its descendants, and wait until they have stopped. Their history and the files that they ' +
    'changed stay, and they can be resumed.',
  input: z.object({
    session_id: z.string().trim().min(1),
    descendants: z.boolean().default(true),
    timeout_seconds: WaitSeconds,
  }),
  output: StopReply,
  annotations: changes({ destructive: true, idempotent: true }),
  cli: { several: 'each', view: stopView },
  async handler({ session_id, descendants }, context) {
    const callerId = callerOf(context).sessionId;
    const sessions = await context.sessions();
    const before = await sessions.newest(session_id, context.signal);
    if (!before) throw unknownSession(session_id);
    if (callerId && !(await descendsFrom(sessions.coordinator, before.session, callerId, context.signal))) {
      const message = `Session ${session_id} is not a descendant of yours, so nothing was stopped.`;
      throw new AppError('forbidden', message, {
        hint: 'An agent can stop only the sessions that it started, and theirs.',
      });
    }
    return stopReply(before, await sessions.stop(before, descendants, context));
  },
});
