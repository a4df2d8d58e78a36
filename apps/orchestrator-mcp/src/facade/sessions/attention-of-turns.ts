import type { SessionAttention } from '@quarterdeck/coordinator-protocol';
import { ancestry } from './ancestry.js';
import { distinct } from './requests.js';
import { hasCompleted, isFinal, type SessionTurn } from './turn-state.js';

type About = Pick<
  SessionAttention['requests'][number],
  'session_id' | 'root_id' | 'owner' | 'title' | 'reference'
>;

/** The same as `GET /attention`, for a coordinator that lacks it, as far as its list of sessions tells. */
export function attentionOfTurns(turns: SessionTurn[]): SessionAttention {
  const byId = new Map(turns.map((turn) => [turn.session.session_id, turn]));
  const ancestorsOf = ancestry(turns);
  const aboutSession = (session_id: string): About => {
    const { owner, title = null, reference = null } = byId.get(session_id)?.session ?? {};
    return { session_id, root_id: ancestorsOf(session_id).at(-1) ?? session_id, owner, title, reference };
  };
  const endOf = ({ run }: SessionTurn): number => Date.parse(run?.completed_at ?? '');

  const endings = turns.flatMap((turn): SessionAttention['endings'] => {
    const { session, run, status, reason } = turn;
    const { worktree } = session;
    if (!isFinal(turn) || worktree?.kept_ref) return [];
    const hasFailed = status === 'failed' || (run?.status === 'stopped' && Boolean(run.error));
    const isReady = worktree?.removed === false && !worktree.merged_commit;
    const isLeftToAncestor = ancestorsOf(session.session_id)
      .flatMap((id) => byId.get(id) ?? [])
      .some((above) => !isFinal(above) || (hasFailed && endOf(above) >= endOf(turn)));
    if (!(hasFailed || isReady) || isLeftToAncestor) return [];
    return [
      {
        ...aboutSession(session.session_id),
        since: Number.isNaN(endOf(turn)) ? null : new Date(endOf(turn)).toISOString(),
        run_id: run?.run_id ?? null,
        status: hasCompleted(turn) ? 'completed' : status === 'failed' ? 'failed' : 'stopped',
        error: hasFailed ? (reason ?? 'The coordinator no longer has the reason.') : null,
        unmerged_files: null,
      },
    ];
  });
  const requests = distinct(turns.map(({ session }) => session)).map((request) => ({
    ...request,
    ...aboutSession(request.session_id),
    since: request.created_at,
  }));
  return { requests, endings, is_cut: false };
}
