import { SessionStatus } from '@quarterdeck/coordinator-protocol';
import { ok, READS, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { unknownSession } from '../sessions/sessions.js';

export const getAgentSessionStatus = defineTool({
  name: 'get_agent_session_status',
  title: "Get a session's status",
  description:
    "The status of a session's newest turn, and what it is doing, why it waits or why it failed. Both finished and idle mean that the turn is over.",
  input: z.object({ session_id: z.string().trim().min(1) }),
  output: z.object({
    session_id: z.string(),
    status: z.enum([...SessionStatus.options, 'not_existent']),
    status_reason: z.string().optional(),
    run_id: z.string().optional(),
  }),
  annotations: READS,
  cli: { several: 'each', view: ({ status_reason }) => [status_reason && { prose: status_reason }] },
  async handler({ session_id }, context) {
    const turn = await (await context.sessions()).newest(session_id, context.signal);
    if (!turn) {
      const { message, hint } = unknownSession(session_id);
      return warning(`${message} ${hint}`, { session_id, status: 'not_existent' as const });
    }
    const { status, reason, run } = turn;
    return ok(`Session ${session_id} is ${status}.`, {
      session_id,
      status,
      status_reason: reason,
      run_id: run?.run_id,
    });
  },
});
