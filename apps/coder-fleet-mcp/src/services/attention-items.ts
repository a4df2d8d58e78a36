import type { AttentionItem } from '@quarterdeck/mcp-core';
import type { AgentRecord } from '../repositories/conversation.js';
import { type ATTENTIONS, troubleOf, unreviewedWorkOf } from './attention.js';
import { statusOf, statusSince } from './status.js';

type Cause = (typeof ATTENTIONS)[number];

export const KINDS: Record<Cause, string> = {
  failed: 'agent_failed',
  disconnected: 'agent_disconnected',
  'waits for a person': 'agent_asks',
  stuck: 'agent_stuck',
  'changes requested': 'agent_changes_requested',
  unreviewed: 'agent_unreviewed',
};

type Description = Pick<AttentionItem, 'urgency' | 'summary'> & { since: string | undefined; tool: string };

function describe(cause: Cause, record: AgentRecord): Description {
  const { activity, pullRequest, diffStatus, lastReport } = record.conversation;
  const { status, status_reason: reason } = statusOf(record);
  const usual = {
    urgency: 'normal',
    summary: reason ?? `Its status is ${status}.`,
    since: statusSince(record),
    tool: 'get_agent_details',
  } as const;
  // A workspace may have been stopped long after its turn ended.
  const endedAt = status === 'stopped' ? activity.ending?.time : usual.since;
  switch (cause) {
    case 'failed':
      return { ...usual, since: endedAt };
    case 'disconnected':
      return usual;
    case 'waits for a person': {
      const report =
        activity.needsPerson || activity.awaitsReply ? undefined : record.workspace.latest_app_status;
      const inPlanMode = activity.awaitsReply && `It is in plan mode. ${lastReport ?? ''}`;
      const words = report ? lastReport : inPlanMode || activity.reason;
      return {
        urgency: 'high',
        summary: `It waits for a person. ${words ?? ''}`,
        since: report ? report.created_at : activity.since,
        tool: 'get_agent_logs',
      };
    }
    case 'stuck':
      return { ...usual, since: record.stuckSince ?? usual.since };
    case 'changes requested':
      return {
        urgency: 'normal',
        summary: `A reviewer asks for changes to its pull request. ${pullRequest?.url ?? ''}`,
        // Coder does not say when a review came.
        since: undefined,
        tool: 'get_agent_changes',
      };
    case 'unreviewed':
      return {
        urgency: 'low',
        summary: `${unreviewedWorkOf(record)} ${pullRequest?.url ?? lastReport ?? ''}`,
        since: endedAt,
        tool: pullRequest || diffStatus?.changed_files ? 'get_agent_changes' : 'get_agent_logs',
      };
  }
}

/** The agent's most pressing cause, if it has any. */
export function attentionItemOf(record: AgentRecord): AttentionItem | undefined {
  const cause = troubleOf(record) ?? (unreviewedWorkOf(record) ? 'unreviewed' : undefined);
  if (!cause) return undefined;
  const { id, name } = record.workspace;
  const { tool, since, ...described } = describe(cause, record);
  return {
    // Not the name, which a new agent may take over from a deleted one.
    id: `${KINDS[cause]}:${id}`,
    kind: KINDS[cause],
    subject: name,
    ...described,
    since: since ?? null,
    next: { tool, arguments: { agent_name: name } },
  };
}
