import { SessionSandbox, SessionStatus, WorktreeSummary } from '@quarterdeck/coordinator-protocol';
import { ok, READS, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { answerView } from '../sessions/answer-view.js';
import { SessionFacts, sessionFactsOf } from '../sessions/session-facts.js';
import { unknownSession } from '../sessions/sessions.js';
import { Spending, spendingOf } from '../sessions/usage.js';
import { worktreeOfSession } from '../worktrees/record.js';

const Sandbox = SessionSandbox.pick({ folder: true, allow: true, read: true });

export const getAgentSessionStatus = defineTool({
  name: 'get_agent_session_status',
  title: "Get a session's status",
  description:
    "The status of a session's newest turn, its cost, and what it is doing or asking, why it waits or why it failed. Both finished and idle mean that the turn is over.",
  input: z.object({ session_id: z.string().trim().min(1) }),
  output: z.object({
    session_id: z.string(),
    status: z.enum([...SessionStatus.options, 'not_existent']),
    status_reason: z.string().optional(),
    run_id: z.string().optional(),
    ...SessionFacts.shape,
    ...Spending.shape,
    worktree: WorktreeSummary.optional(),
    sandbox: Sandbox.optional(),
  }),
  annotations: READS,
  cli: {
    several: 'each',
    view: (data) => [
      data.status_reason && { prose: data.status_reason },
      ...answerView(data),
      data.sandbox && { facts: { sandbox: data.sandbox.folder, may_reach: data.sandbox.allow } },
    ],
  },
  async handler({ session_id }, context) {
    const sessions = await context.sessions();
    const turn = await sessions.newest(session_id, context.signal);
    if (!turn) {
      const { message, hint } = unknownSession(session_id);
      return warning(`${message} ${hint}`, { session_id, status: 'not_existent' as const });
    }
    const { session, status, reason, run } = turn;
    const { fields, note } = sessionFactsOf(turn, context.services.redactor);
    const interim = fields.awaited_session_ids ? ` ${reason}` : '';
    // The turn's own usage takes another read, which a session that has spent nothing is spared.
    const report = session.usage ? await sessions.reportOf(turn, context.signal) : undefined;
    const sandbox = session.sandbox ? Sandbox.parse(session.sandbox) : undefined;
    const where = sandbox ? ', in a sandbox' : '';
    return (interim || note ? warning : ok)(`Session ${session_id} is ${status}${where}.${interim}${note}`, {
      session_id,
      status,
      status_reason: reason,
      run_id: run?.run_id,
      ...fields,
      ...spendingOf(report, session),
      worktree: await worktreeOfSession(session, context.services.settings),
      sandbox,
    });
  },
});
