import { AppError, countOf, listSome } from '@quarterdeck/base';
import { failed, itemsThatFit, type Outcome } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { identityOn } from '../acting.js';
import type { FacadeCall } from '../define-tool.js';
import { hasLevel, LEVELS } from './api-level.js';
import { DeletionRow, whatStays } from './deletion.js';
import { labelsOf, nameOf } from './session-facts.js';
import type { Sessions } from './sessions.js';
import { isLive } from './turn-state.js';

export const DeletionReply = z.object({
  deleted_count: z.int(),
  skipped_count: z.int(),
  failed_count: z.int(),
  results: z.array(DeletionRow),
});
type DeletionReply = z.output<typeof DeletionReply>;

const PREVIEW_COUNT = 5;

export function deletionReply(rows: DeletionRow[]): Outcome<DeletionReply> {
  const having = (status: DeletionRow['status']): DeletionRow[] =>
    rows.filter((row) => row.status === status);
  const staying = rows.filter((row) => row.worktree);
  const skips = having('warning').filter((row) => !row.worktree);
  const [failures, deletions] = [having('error'), [...staying, ...having('ok')]];
  const worstFirst = [...failures, ...skips, ...deletions];
  const results = itemsThatFit(worstFirst);
  const message = [
    `Deleted ${countOf(deletions.length, 'session')}.`,
    skips.length > 0 && `Skipped ${skips.length}; the rows say why.`,
    failures.length > 0 && `Failed to delete ${failures.length}.`,
    staying.length > 0 &&
      `${describeStaying(staying, 'stay')} Call discard_agent_sessions with those ids to remove them; without ids it lists them.`,
    results.length < rows.length &&
      `Showing ${results.length} of ${rows.length} rows; list_agent_sessions shows what remains.`,
  ]
    .filter(Boolean)
    .join(' ');
  const data = {
    deleted_count: deletions.length,
    skipped_count: skips.length,
    failed_count: failures.length,
    results,
  };
  const cause = failures[0]?.error;
  if (cause) return { status: 'error', message, data, error: { ...cause, message } };
  return { status: skips.length + staying.length > 0 ? 'warning' : 'ok', message, data };
}

/** Refuses to delete every session without `confirm`, and says what that would take and leave. */
export async function refuseUnconfirmed(
  sessions: Sessions,
  context: FacadeCall,
): Promise<Outcome<DeletionReply>> {
  const { signal, services } = context;
  const { turns, total } = await sessions.page({}, { limit: PREVIEW_COUNT, offset: 0 }, signal);
  const names = turns.map(({ session }) => nameOf(session, services.redactor));
  const newest = total > 0 ? ` The newest: ${names.join(', ')}.` : '';

  // Only such a coordinator says which sessions have a worktree.
  const all = (await hasLevel(sessions.coordinator, LEVELS.jobs, signal))
    ? await sessions.all({}, signal)
    : [];
  const staying: DeletionRow[] = [];
  for (const turn of all.filter(({ status }) => !isLive(status))) {
    const row = await whatStays(turn, 'Not deleted yet.', context);
    if (row) staying.push({ ...row, ...labelsOf(turn.session) });
  }
  const hasWorktrees = staying.length > 0;
  const [note, hint] = hasWorktrees
    ? [
        ` ${describeStaying(staying, 'would stay')}`,
        ' discard_agent_sessions removes worktrees, before or after.',
      ]
    : ['', ''];
  const { scopes } = await identityOn(sessions.coordinator, signal);
  const whose = scopes.includes('admin') ? "everyone's" : 'all your';
  const refusal = new AppError(
    'invalid_input',
    `With no calling session this takes ${whose} sessions: ${total} at present. Nothing was deleted.${newest}${note}`,
    { hint: `Call again with confirm: true to delete all that are not live.${hint}` },
  );
  const results = itemsThatFit(staying);
  return failed(
    refusal,
    hasWorktrees ? { deleted_count: 0, skipped_count: 0, failed_count: 0, results } : undefined,
  );
}

function describeStaying(rows: DeletionRow[], verb: string): string {
  const branches = rows.flatMap(({ worktree }) => worktree?.branch ?? []);
  return `The worktrees and branches of ${countOf(rows.length, 'session')} ${verb}: ${listSome(branches, PREVIEW_COUNT)}.`;
}
