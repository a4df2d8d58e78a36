import {
  CheckSummary,
  SessionSandbox,
  SessionStatus,
  WorktreeSummary,
} from '@quarterdeck/coordinator-protocol';
import { ok, type Outcome, warning } from '@quarterdeck/mcp-core';
import type { View } from '@quarterdeck/terminal';
import * as z from 'zod';
import type { FacadeCall } from '../define-tool.js';
import { worktreeOfSession } from '../worktrees/record.js';
import { lastCheckOf } from '../worktrees/verdict.js';
import { answerView } from './answer-view.js';
import { SessionFacts, sessionFactsOf } from './session-facts.js';
import type { Sessions } from './sessions.js';
import type { SessionTurn } from './turn-state.js';
import { Spending, spendingOf } from './usage.js';

const Sandbox = SessionSandbox.pick({ folder: true, allow: true, read: true });

export const StatusReply = z.object({
  session_id: z.string(),
  status: z.enum([...SessionStatus.options, 'not_existent']),
  status_reason: z.string().optional(),
  run_id: z.string().optional(),
  ...SessionFacts.shape,
  ...Spending.shape,
  worktree: WorktreeSummary.optional(),
  sandbox: Sandbox.optional(),
  // New fields go last, since scripts read the piped lines.
  last_check: CheckSummary.optional(),
  agent_name: z.string().optional(),
  project_dir: z.string().optional(),
  parent_session_id: z.string().optional(),
  created_at: z.string().optional(),
  task: z.string().optional(),
});
type StatusReply = z.output<typeof StatusReply>;

/** @limit The characters of a session's first prompt that its status gives as `task`. The rest is cut. */
const MAX_TASK_LENGTH = 4000;
/** Other replies quote less of a failure. The status is the one to ask for the rest. */
const MAX_CAUSE_LENGTH = 16_000;

export async function statusReply(
  sessions: Sessions,
  turn: SessionTurn,
  context: FacadeCall,
): Promise<Outcome<StatusReply>> {
  const { session, status, reason, run } = turn;
  const { session_id } = session;
  const { redactor } = context.services;
  const { fields, note } = sessionFactsOf(turn, redactor);
  const cause = status === 'failed' && run?.error;
  const interim = fields.awaited_session_ids ? ` ${reason}` : '';
  // The turn's own usage takes another read, which a session that has spent nothing is spared.
  const report = session.usage ? await sessions.reportOf(turn, context.signal) : undefined;
  const sandbox = session.sandbox ? Sandbox.parse(session.sandbox) : undefined;
  const where = sandbox ? ', in a sandbox' : '';
  return (interim || note ? warning : ok)(`Session ${session_id} is ${status}${where}.${interim}${note}`, {
    session_id,
    status,
    status_reason: cause ? redactor.mask(cause, { byShape: true, maxLength: MAX_CAUSE_LENGTH }) : reason,
    run_id: run?.run_id,
    // Requests matter more, and may fill the reply.
    task:
      session.task &&
      redactor.mask(session.task, {
        maxLength: fields.requests?.length ? MAX_TASK_LENGTH / 4 : MAX_TASK_LENGTH,
      }),
    agent_name: session.agent_name ?? undefined,
    project_dir: session.project_dir ?? undefined,
    parent_session_id: session.parent_session_id ?? undefined,
    created_at: run && session.created_at,
    last_check: lastCheckOf(session, redactor),
    ...fields,
    ...spendingOf(report, session),
    worktree: await worktreeOfSession(session, context.services.settings),
    sandbox,
  });
}

export const statusView = (data: StatusReply): View => [
  data.status_reason && { prose: data.status_reason },
  ...answerView(data),
  data.sandbox && { facts: { sandbox: data.sandbox.folder, may_reach: data.sandbox.allow } },
];
