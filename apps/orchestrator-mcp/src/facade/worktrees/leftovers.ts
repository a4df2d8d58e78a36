import { AppError, countOf, isAppError } from '@quarterdeck/base';
import { HeldWorktree, type Session } from '@quarterdeck/coordinator-protocol';
import { itemsThatFit, ok, type Outcome, warning } from '@quarterdeck/mcp-core';
import { table, type View } from '@quarterdeck/terminal';
import pLimit from 'p-limit';
import * as z from 'zod';
import { callerOf } from '../caller.js';
import type { FacadeCall } from '../define-tool.js';
import { LEVELS } from '../sessions/api-level.js';
import { isUnderWay } from '../sessions/turn-state.js';
import type { Jobs } from './jobs.js';

/** A home folder may serve another coordinator too, so a session that is not known need not be deleted. */
export const Leftover = HeldWorktree.extend({
  hostname: z.string().nullable(),
  reason: z.enum(['merged', 'not_known_here']),
});
export type Leftover = z.output<typeof Leftover>;

export type Held = HeldWorktree & { runner_id: string; hostname: string | null };

/** `note` is for a message. It names the runners that could not be asked, and is empty if all were. */
export async function heldByRunners(
  jobs: Jobs,
  signal: AbortSignal,
): Promise<{ held: Held[]; note: string }> {
  const runners = await jobs.coordinator.listRunners(signal);
  const found = new Map<string, Held>();
  const unasked = await Promise.all(
    runners.map(async ({ runner_id, hostname, status, api_level }): Promise<string[]> => {
      const name = `${runner_id} on ${hostname}`;
      if (status === 'stale') return [`${name} (it is not answering)`];
      if ((api_level ?? 0) < LEVELS.jobs) return [`${name} (it is too old)`];
      try {
        // Runners that share a home folder list the same ones.
        for (const each of (await jobs.run({ kind: 'list', runner_id })).worktrees)
          found.set(JSON.stringify([each.session_id, each.repository]), { ...each, runner_id, hostname });
        return [];
      } catch (error) {
        if (signal.aborted || !isAppError(error)) throw error;
        return [`${name} (${error.message})`];
      }
    }),
  );
  const names = unasked.flat().join('; ');
  const note = runners.length === 0 ? ' No runner is registered, so none could be asked.' : '';
  return { held: [...found.values()], note: names ? ` These runners could not be asked: ${names}.` : note };
}

function reasonFor({ state }: Held, session: Session | undefined): Leftover['reason'] | undefined {
  if (!session) return 'not_known_here';
  const isMerged = state === 'merged' || (state === 'empty' && session.worktree?.merged_commit);
  return isMerged && !isUnderWay(session.status) ? 'merged' : undefined;
}

/** What deleted sessions, and merged ones at rest, have on the runners' machines. */
export async function findLeftovers(
  jobs: Jobs,
  signal: AbortSignal,
): Promise<{ leftovers: (Leftover & Held)[]; note: string }> {
  const { held, note } = await heldByRunners(jobs, signal);
  const leftovers = await pLimit(8).map(held, async (each) => {
    const reason = reasonFor(each, await jobs.coordinator.getSession(each.session_id, signal));
    return reason ? [{ ...each, reason }] : [];
  });
  return { leftovers: leftovers.flat().sort((a, b) => a.session_id.localeCompare(b.session_id)), note };
}

/** The reply of a discard that names no session. */
export async function listLeftovers(
  jobs: Jobs,
  context: FacadeCall,
): Promise<Outcome<{ results: []; leftovers: Leftover[] }>> {
  if (callerOf(context).sessionId) {
    throw new AppError('forbidden', 'An agent cannot list what other sessions left.', {
      hint: 'Pass session_ids of your own descendants.',
    });
  }
  const { leftovers: all, note } = await findLeftovers(jobs, context.signal);
  const leftovers = itemsThatFit(all);
  const message = [
    `Nothing was removed. Found ${countOf(all.length, 'leftover')} of sessions that are merged or not known here.`,
    leftovers.length < all.length && `Showing the first ${leftovers.length}.`,
    all.length > 0 && 'Pass session_ids to discard some; `orchestrator-mcp prune` clears all.',
  ];
  return (note ? warning : ok)(message.filter(Boolean).join(' ') + note, { results: [], leftovers });
}

export const describeReason = ({ reason, state }: Leftover): string =>
  reason === 'merged' ? 'merged' : `not known here, ${state}`;

export const leftoversView = (leftovers: Leftover[]): View => [
  table(leftovers, [
    { field: 'session_id', heading: 'session' },
    { field: 'reason', kind: 'plain', value: describeReason },
    { field: 'branch', kind: 'name' },
    'repository',
    { field: 'hostname', heading: 'host', minor: true },
  ]),
];
