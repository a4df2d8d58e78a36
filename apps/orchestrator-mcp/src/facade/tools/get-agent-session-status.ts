import { READS, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { unknownSession } from '../sessions/sessions.js';
import { StatusReply, statusReply, statusView } from '../sessions/status-reply.js';

export const getAgentSessionStatus = defineTool({
  name: 'get_agent_session_status',
  title: "Get a session's status",
  description:
    "The status of a session's newest turn, its cost, and what it is doing or asking, why it waits or why it failed. Both finished and idle mean that the turn is over.",
  input: z.object({ session_id: z.string().trim().min(1) }),
  output: StatusReply,
  annotations: READS,
  cli: { several: 'each', view: statusView },
  async handler({ session_id }, context) {
    const sessions = await context.sessions();
    const turn = await sessions.newest(session_id, context.signal, { task: true });
    if (turn) return statusReply(sessions, turn, context);
    const { message, hint } = unknownSession(session_id);
    return warning(`${message} ${hint}`, { session_id, status: 'not_existent' as const });
  },
});
