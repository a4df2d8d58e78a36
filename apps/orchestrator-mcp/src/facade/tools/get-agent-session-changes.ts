import { READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { unknownSession } from '../sessions/sessions.js';
import { checkDescendant } from '../worktrees/access.js';
import { Changes, changesReply, changesView } from '../worktrees/changes-reply.js';
import { Jobs } from '../worktrees/jobs.js';

export const getAgentSessionChanges = defineTool({
  name: 'get_agent_session_changes',
  title: "Get a session's changes",
  description:
    "The files and the diff of a session's worktree against its base, committed or not, and the files that would " +
    'conflict with its target now. path narrows it to a file or folder. Send feedback with resume_agent_session.',
  input: z.object({
    session_id: z.string().trim().min(1).max(200),
    path: z.string().max(4096).optional(),
    offset: z.int().min(0).default(0),
  }),
  output: Changes,
  annotations: READS,
  view: 'changes',
  cli: { aliases: ['changes'], positional: ['session_id', 'path'], view: changesView },
  async handler(request, context) {
    const jobs = await Jobs.for('get_agent_session_changes', context);
    const session = await jobs.coordinator.getSession(request.session_id, context.signal);
    if (!session) throw unknownSession(request.session_id);
    await checkDescendant(jobs.coordinator, session, context);
    const found = await jobs.run({ kind: 'changes', ...request });
    return changesReply(found, request, context.services.redactor);
  },
});
