import { OPERATOR, visibleOwner } from '@quarterdeck/auth';
import { countOf } from '@quarterdeck/base';
import { CheckSummary, SessionStatus, WorktreeSummary } from '@quarterdeck/coordinator-protocol';
import { fitPage, ok, pageInput, pageOutput, READS, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { isUnused } from '../../local/unused.js';
import { defineTool } from '../define-tool.js';
import { LEVELS, requireLevel } from '../sessions/api-level.js';
import { distinct, requestNote } from '../sessions/requests.js';
import { SessionFacts, sessionFactsOf } from '../sessions/session-facts.js';
import { drawTree, treeView } from '../sessions/session-tree.js';
import { isUnderWay } from '../sessions/turn-state.js';
import { Spending, spendingOf, withoutRepeats } from '../sessions/usage.js';
import { worktreeOfSession } from '../worktrees/record.js';
import { lastCheckOf } from '../worktrees/verdict.js';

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
/** What a row's requests may take, and its warnings. */
const ROW_LIST_BYTES = 2000;
const Name = z.string().trim().optional();
// The format's own pattern would double the size of the tool's definition.
const isTime = (text?: string): boolean => !text || z.iso.datetime({ offset: true }).safeParse(text).success;

export const listAgentSessions = defineTool({
  name: 'list_agent_sessions',
  title: 'List agent sessions',
  description:
    'Agent sessions, newest first, each with the status of its newest turn, its time, its cost and its open requests.',
  input: z.object({
    status: SessionStatus.optional(),
    agent_name: Name,
    parent_session_id: Name,
    descendants_of: Name.describe("A session's id."),
    reference: Name.describe('Exact, or as todo:*.'),
    merged_since: Name.refine(isTime, 'It must be a time with its zone, such as 2026-03-01T09:00:00Z'),
    ...pageInput(),
  }),
  output: z.object({ sessions: z.array(Row), ...pageOutput }),
  annotations: READS,
  cli: { aliases: ['list'], render: ({ sessions }) => drawTree(sessions), view: treeView },
  async handler({ limit, offset, ...given }, context) {
    const filter = Object.fromEntries(Object.entries(given).filter(([, value]) => value));
    if (filter.merged_since && isUnused(context.services.settings))
      return ok('0 sessions found by this filter.', { sessions: [], total_count: 0 });
    const sessions = await context.sessions();
    const newer = ['reference', 'merged_since'].filter((name) => name in filter);
    if (newer.length > 0)
      await requireLevel(
        sessions.coordinator,
        LEVELS.attention,
        `cannot filter by ${newer.join(' or ')}`,
        context.signal,
      );
    const { turns, total } = await sessions.page(filter, { limit, offset }, context.signal);
    const { redactor, settings } = context.services;
    const worktrees = await Promise.all(turns.map(({ session }) => worktreeOfSession(session, settings)));
    // A person's own sessions, and those of a deployment without named owners, need no label.
    const showsOwners =
      visibleOwner(context.principal) === undefined &&
      turns.some(({ session }) => (session.owner ?? OPERATOR) !== OPERATOR);
    const rows = turns.map((turn, index) => {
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
    const { items, position, note } = fitPage(rows, { offset, total });
    const scope = Object.keys(filter).length > 0 ? ' found by this filter' : '';
    // The warnings of turns that are over stay in their rows, or no list would ever be ok again.
    const warned = items.filter(({ status, warnings }) => warnings && isUnderWay(status)).length;
    const alerts =
      requestNote(distinct(items)) +
      (warned > 0 ? ` Read the warnings of ${countOf(warned, 'session')} at work.` : '');
    return (alerts ? warning : ok)(`${countOf(total, 'session')}${scope}.${note}${alerts}`, {
      sessions: items,
      ...position,
    });
  },
});
