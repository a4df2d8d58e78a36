import type { LongWork, Report } from '@quarterdeck/assistant-wire';
import { accessController, type Principal } from '@quarterdeck/auth';
import { clip, Deadline, type ErrorBody, isAppError, messageOf, sleep } from '@quarterdeck/base';
import type { ChatDependencies } from '../chat/dependencies.js';
import type { SavedUser } from '../chat/saved-access.js';
import { savedTurnOf } from '../chat/saved-turn.js';
import type { FollowUpRow, StoredItem, TurnRow } from '../threads/schema.js';
import { type Finding, FOLLOWERS, sightingsIn } from './kinds.js';

/** What is stored to follow one piece of work for a thread. */
export interface FollowUp extends LongWork {
  server: string;
  user: SavedUser;
  /** The turn that left it under way, which may still see its end for itself. */
  turnId: string;
  requestId: string;
  /** In epoch milliseconds. */
  since: number;
}

/** Each look waits this long at the server. */
const WAIT_SECONDS = 30;
/** A look that ends early, as at an open question or an outage, is repeated after a pause that grows. */
const FIRST_PAUSE_MS = 250;
const MAX_PAUSE_MS = 10_000;
/** @limit Following work for a thread. A last card then says that it may still be under way. */
const MAX_DAYS = 7;
/** @limit Characters of an agent's answer in a thread's card. The rest is cut. */
const MAX_DETAIL_CHARS = 8000;

/** An outage or a rate limit says nothing of the work, so that is asked after again. */
const mayPass = (error: ErrorBody | undefined): boolean =>
  error !== undefined &&
  (error.retryable || ['unavailable', 'timeout', 'upstream', 'internal'].includes(error.code));

const NOUNS = { session: 'session', merge: 'merge', agent: 'Coder agent' };

function itemFor(
  { id: rowId }: FollowUpRow,
  { kind, id }: LongWork,
  { key, ...finding }: Finding,
): StoredItem {
  const detail = finding.detail ? clip(finding.detail, MAX_DETAIL_CHARS) : undefined;
  const report: Report = { kind, id, ...finding, detail };
  const text = [`Report of the ${NOUNS[kind]} ${id}: ${report.message}`, detail].filter(Boolean).join('\n\n');
  return {
    id: `report_${key ?? rowId}`,
    created_at: new Date().toISOString(),
    type: 'assistant',
    text,
    report,
  };
}

const lastWords = (cause: string): { findings: Finding[]; isLast: true } => ({
  findings: [{ state: 'warning', message: `It is no longer followed, and may still be under way. ${cause}` }],
  isLast: true,
});

/** Follows long work with its user's rights, and posts what becomes of it into its thread. It needs no model. */
export class Reporter {
  /** By the id of the follow-up. */
  private readonly following = new Map<string, { controller: AbortController; ended: Promise<void> }>();

  constructor(private readonly dependencies: ChatDependencies) {}

  /** Follows exactly these, but for those whose turn is still running. */
  sync(rows: FollowUpRow[], turns: TurnRow[]): void {
    for (const [id, { controller }] of this.following)
      if (!rows.some((row) => row.id === id)) controller.abort();
    const running = new Set(turns.map((turn) => savedTurnOf(turn).id));
    for (const row of rows.filter(({ id }) => !this.following.has(id))) {
      const followUp = JSON.parse(row.saved) as FollowUp;
      if (running.has(followUp.turnId)) continue;
      const controller = new AbortController();
      const ended = this.follow(row, followUp, controller.signal).finally(() =>
        this.following.delete(row.id),
      );
      this.following.set(row.id, { controller, ended });
    }
  }

  async close(): Promise<void> {
    this.sync([], []);
    await Promise.all([...this.following.values()].map(({ ended }) => ended));
  }

  private async follow(row: FollowUpRow, followUp: FollowUp, signal: AbortSignal): Promise<void> {
    const { followUps, access, logger } = this.dependencies;
    const principal = access.restore(followUp.user);
    const posted = new Set<string>();
    for (let pauseMs = FIRST_PAUSE_MS; !signal.aborted; pauseMs = Math.min(pauseMs * 1.5, MAX_PAUSE_MS)) {
      const next = Deadline.in(pauseMs);
      try {
        const { findings, isLast } = await this.look(followUp, principal, signal);
        const items = findings
          .map((finding) => itemFor(row, followUp, finding))
          .filter(({ id }) => !posted.has(id));
        if (items.length > 0) await followUps.deliver(row, items, isLast);
        if (isLast) return;
        for (const { id } of items) posted.add(id);
      } catch (error) {
        if (!signal.aborted)
          logger.warn('work not followed', { request_id: followUp.requestId, reason: messageOf(error) });
      }
      await sleep(next.leftMs, signal).catch(() => undefined);
    }
  }

  private async look(
    { kind, id, server: name, requestId, since }: FollowUp,
    principal: Principal,
    stopped: AbortSignal,
  ): Promise<{ findings: Finding[]; isLast: boolean }> {
    const follower = FOLLOWERS[kind];
    // As for any single call, a token from a provider may expire meanwhile: those last only minutes.
    const { controller, release } = accessController(principal, 'call', stopped);
    const { signal } = controller;
    try {
      await principal.recheck?.();
      const limits = { signal, deadline: Deadline.in(WAIT_SECONDS * 1000) };
      const server = await this.dependencies.servers.named(name, signal);
      await server?.discover(limits);
      const args = { ...follower.arguments(id), timeout_seconds: WAIT_SECONDS };
      const { envelope } =
        (await server?.call(follower.tool, args, { ...limits, principal, requestId })) ?? {};
      await principal.recheck?.();
      const findings = envelope && follower.read(envelope);
      if (envelope && !findings && !mayPass(envelope.error)) return lastWords(envelope.message);
      const isLast =
        envelope !== undefined && sightingsIn(follower.tool, envelope).some(({ isOver }) => isOver);
      if (!isLast && Date.now() - since > MAX_DAYS * 86_400_000)
        return lastWords(`${MAX_DAYS} days have passed.`);
      return { findings: findings ?? [], isLast };
    } catch (error) {
      if (isAppError(error, 'authentication')) return lastWords(error.message);
      throw error;
    } finally {
      release();
    }
  }
}
