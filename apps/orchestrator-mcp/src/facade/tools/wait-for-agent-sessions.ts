import { READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { WaitSeconds } from '../sessions/delegation.js';
import { retryWhileUnavailable } from '../sessions/retry.js';
import { WaitReply, waitReply, waitView } from '../sessions/wait-reply.js';

export const waitForAgentSessions = defineTool({
  name: 'wait_for_agent_sessions',
  title: 'Wait for agent sessions',
  description:
    'Wait until all, or any, of these sessions have ended their turn, or a request is open. Gives the result or error of each that has, ' +
    'and what the others are doing. With mode any, leave out those that you already have.',
  input: z.object({
    session_ids: z.array(z.string().trim().min(1)).min(1).max(50),
    mode: z.enum(['all', 'any']).default('all'),
    timeout_seconds: WaitSeconds,
    ignore_requests: z.boolean().default(false).describe('Wait on while somebody else answers.'),
  }),
  output: WaitReply,
  annotations: READS,
  cli: { view: waitView },
  async handler({ session_ids, mode, ignore_requests }, context) {
    const options = { mode, ignoreRequests: ignore_requests };
    return retryWhileUnavailable(await context.sessions(), context, async (sessions) => {
      const turns = await sessions.waitForMany([...new Set(session_ids)], options, context);
      return waitReply(sessions, turns, options, context);
    });
  },
});
