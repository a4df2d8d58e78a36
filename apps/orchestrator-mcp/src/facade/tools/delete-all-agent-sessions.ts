import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { callerOf } from '../caller.js';
import { defineTool } from '../define-tool.js';
import { DeletionReply, deletionReply, refuseUnconfirmed } from '../sessions/deletion-reply.js';
import { deleteSessions } from '../sessions/deletion.js';

export const deleteAllAgentSessions = defineTool({
  name: 'delete_all_agent_sessions',
  title: 'Delete agent sessions',
  description:
    'Delete the sessions that your session started, and theirs, with their results. If you are not a session, it takes ' +
    'all you can list and needs confirm. Live sessions and their ancestors are skipped.',
  input: z.object({ confirm: z.boolean().default(false) }),
  output: DeletionReply,
  annotations: changes({ destructive: true, idempotent: true }),
  async handler({ confirm }, context) {
    const callerId = callerOf(context).sessionId;
    const sessions = await context.sessions();
    if (!callerId && !confirm) return refuseUnconfirmed(sessions, context);
    const turns = await sessions.all({ descendants_of: callerId }, context.signal);
    return deletionReply(await deleteSessions(sessions.coordinator, turns, context));
  },
});
