import { OPERATOR, visibleOwner } from '@quarterdeck/auth';
import { countOf } from '@quarterdeck/base';
import { CheckSummary, SessionStatus, WorktreeSummary } from '@quarterdeck/coordinator-protocol';
import { fitPage, ok, type Outcome, pageOutput, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { FacadeCall } from '../define-tool.js';
import { worktreeOfSession } from '../worktrees/record.js';
import { lastCheckOf } from '../worktrees/verdict.js';
import { distinct, requestNote } from './requests.js';
import { SessionFacts, sessionFactsOf } from './session-facts.js';
import { isUnderWay, type SessionTurn } from './turn-state.js';
import { Spending, spendingOf, withoutRepeats } from './usage.js';

const Row = z.object({
  session_id: z.string(),
  status: SessionStatus,
  agent_name: z.string().nullable(),
  created_at: z.string(),
  last_resumed_at: z.string().nullable(),
  parent_session_id: z.string().nullable(),
  owner: z.string().optional(),
  project_dir: z.string().optional(),
  duration_ms: z.number().optional(),
  input_tokens: z.int().optional(),
  output_tokens: z.int().optional(),
  status_reason: z.string().optional(),
  ...SessionFacts.shape,
  ...Spending.omit({ session_usage: true }).shape,
  worktree: WorktreeSummary.optional(),
  last_check: CheckSummary.optional(),
});

export const ListReply = z.object({ sessions: z.array(Row), ...pageOutput });

/** What a row's requests may take, and its warnings. */
const ROW_LIST_BYTES = 2000;

async function rowsOf(turns: SessionTurn[], context: FacadeCall): Promise<z.output<typeof Row>[]> {
  const { redactor, settings } = context.services;
  const worktrees = await Promise.all(turns.map(({ session }) => worktreeOfSession(session, settings)));
  // A person's own sessions, and those of a deployment without named owners, need no label.
  const showsOwners =
    visibleOwner(context.principal) === undefined &&
    turns.some(({ session }) => (session.owner ?? OPERATOR) !== OPERATOR);
  return turns.map((turn, index) => {
    const { session, status, reason } = turn;
    const { usage, tree_usage } = withoutRepeats(spendingOf(session, session));
    return Row.parse({
      ...session,
      ...session.usage,
      owner: showsOwners ? session.owner : undefined,
      project_dir: session.project_dir ?? undefined,
      last_check: lastCheckOf(session, redactor),
      status,
      status_reason: reason && redactor.mask(reason.replace(/\s+/g, ' '), { maxLength: 200 }),
      ...sessionFactsOf(turn, redactor, ROW_LIST_BYTES).fields,
      usage,
      tree_usage,
      worktree: worktrees[index],
    });
  });
}

export async function listReply(
  { turns, total }: { turns: SessionTurn[]; total: number },
  { offset, isFiltered }: { offset: number; isFiltered: boolean },
  context: FacadeCall,
): Promise<Outcome<z.output<typeof ListReply>>> {
  const { items, position, note } = fitPage(await rowsOf(turns, context), { offset, total });
  const scope = isFiltered ? ' found by this filter' : '';
  // The warnings of turns that are over stay in their rows, or no list would ever be ok again.
  const warned = items.filter(({ status, warnings }) => warnings && isUnderWay(status)).length;
  const alerts =
    requestNote(distinct(items)) +
    (warned > 0 ? ` Read the warnings of ${countOf(warned, 'session')} at work.` : '');
  return (alerts ? warning : ok)(`${countOf(total, 'session')}${scope}.${note}${alerts}`, {
    sessions: items,
    ...position,
  });
}
