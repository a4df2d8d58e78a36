import { OPERATOR } from '@quarterdeck/auth';
import { AppError, countOf, type Redactor } from '@quarterdeck/base';
import type { SessionAttention } from '@quarterdeck/coordinator-protocol';
import { type AttentionItem, type AttentionList, ok, type ToolContext } from '@quarterdeck/mcp-core';
import { type FacadeCall, withCoordinator } from './define-tool.js';
import type { Services } from './services.js';
import { hasLevel, LEVELS } from './sessions/api-level.js';
import { attentionOfTurns } from './sessions/attention-of-turns.js';
import { summaryOf } from './sessions/requests.js';
import { describeFailure } from './worktrees/verdict.js';

type Asked = SessionAttention['requests'][number];
type Ending = SessionAttention['endings'][number];

const TOO_MANY = {
  message: 'More sessions need a person than the coordinator lists at once, so the oldest are left out.',
  hint: 'Deal with these, or delete old sessions with delete_all_agent_sessions.',
};

function aboutSession(
  { session_id, root_id, owner, title, reference, since }: Asked | Ending,
  tool: string,
): Omit<AttentionItem, 'id' | 'kind' | 'urgency' | 'summary'> {
  return {
    subject: session_id,
    title: title ?? undefined,
    since,
    next: { tool, arguments: { session_id } },
    owner: owner === OPERATOR ? undefined : owner,
    reference: reference ?? undefined,
    root: root_id === session_id ? undefined : root_id,
  };
}

function requestItem(request: Asked, redactor: Redactor): AttentionItem {
  const { request_id, kind } = request;
  return {
    id: `session_asks:${request_id}`,
    kind: 'session_asks',
    urgency: 'high',
    // On one line, two commands must not look like one.
    summary: summaryOf(request, redactor)
      .trim()
      .replaceAll('\n', kind === 'permission' ? ' ⏎ ' : ' '),
    ...aboutSession(request, 'get_agent_session_status'),
    request_id,
    request_kind: kind,
  };
}

const ENDED = { completed: 'Finished', failed: 'Failed', stopped: 'Stopped' };

function describeCheck({ status, check }: Ending): string {
  // A verdict from before the stop is not about what the agent did after it.
  if (status === 'stopped') return 'Its last turn was not checked.';
  if (check === undefined) return 'This coordinator does not say whether it was checked.';
  if (check === null) return 'It was not checked.';
  if (!check.passed) return 'Its check failed.';
  return check.stale ? 'Files changed while its check ran.' : 'Its check passed.';
}

function endingItem(ending: Ending, redactor: Redactor): AttentionItem {
  const { session_id, run_id, error, check, unmerged_files } = ending;
  const turn = run_id ? `${session_id}:${run_id}` : session_id;
  if (error === null) {
    const work = unmerged_files === null ? 'changes' : countOf(unmerged_files, 'changed file');
    return {
      id: `session_ready:${turn}`,
      kind: 'session_ready',
      urgency: 'normal',
      summary: `${ENDED[ending.status]} with ${work} to review. ${describeCheck(ending)}`,
      ...aboutSession(ending, 'get_agent_session_changes'),
    };
  }
  const isCheck = check?.passed === false;
  const cause = isCheck ? `Its check failed (${describeFailure(check)}): ${check.command}` : error;
  return {
    id: `session_failed:${turn}`,
    kind: 'session_failed',
    urgency: 'normal',
    summary: redactor.mask(cause, { byShape: true }),
    ...aboutSession(ending, isCheck ? 'get_agent_session_changes' : 'get_agent_session_status'),
  };
}

async function causesOn(call: FacadeCall): Promise<SessionAttention> {
  const sessions = await call.sessions();
  return (await hasLevel(sessions.coordinator, LEVELS.attention, call.signal))
    ? sessions.coordinator.attention(call.signal)
    : attentionOfTurns(await sessions.all({}, call.signal));
}

/** The sessions that ask, have failed, or hold unmerged work. */
export async function readAttention(context: ToolContext<Services>): Promise<AttentionList> {
  const { redactor } = context.services;
  const { data, error } = await withCoordinator(context, { isRepeatable: true }, async (call) =>
    ok('Read.', await causesOn(call)),
  );
  if (error) throw new AppError(error.code, error.message, error);
  const { requests, endings, is_cut } = data!;
  return {
    items: [
      ...requests.map((request) => requestItem(request, redactor)),
      ...endings.map((ending) => endingItem(ending, redactor)),
    ],
    problems: is_cut ? [TOO_MANY] : [],
  };
}
