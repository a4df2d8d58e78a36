import { randomUUID } from 'node:crypto';
import { type Deadline, isAppError, type Redactor } from '@quarterdeck/base';
import type { CoordinatorClient, PageQuery, SessionFilter } from '@quarterdeck/coordinator-client';
import type { Run, RunAccepted, RunReport, Session, SessionWait } from '@quarterdeck/coordinator-protocol';
import type { Call } from '@quarterdeck/mcp-core';
import { callbackAfter, isCallback, withEarlierTurns } from './callbacks.js';
import {
  type EventsPage,
  type Sessions,
  type Submission,
  unknownSession,
  type WaitOptions,
} from './sessions.js';
import { awaitedBy, hasCompleted, isLive, type SessionTurn, turnOf, type TurnState } from './turn-state.js';
import { UNTIL_STOPPED, watch } from './watch.js';

/** A long poll ends the moment the work does. It is renewed this often, for news of the agent's progress. */
const HOLD_SECONDS = 2;
const LARGEST_PAGE = 500;

const holdUntil = (deadline: Deadline): number => Math.min(HOLD_SECONDS, deadline.leftMs / 1000);

/** Sessions on Quarterdeck's coordinator, which checks, filters, pages and waits by itself. */
export class OwnSessions implements Sessions {
  constructor(
    readonly coordinator: CoordinatorClient,
    private readonly redactor: Redactor,
  ) {}

  async submit(
    request: Submission,
    check: () => Promise<void>,
    { uninterrupted }: Call,
  ): Promise<RunAccepted> {
    // With a key, a request whose reply is lost can be sent again.
    const keyed = { ...request, idempotency_key: request.idempotency_key ?? randomUUID() };
    try {
      return await uninterrupted((signal) => this.coordinator.createRun(keyed, signal));
    } catch (error) {
      // Checked only now, so that a good request costs one round trip.
      if (isAppError(error, 'not_found', 'invalid_input')) await check();
      throw error;
    }
  }

  async newest(
    sessionId: string,
    signal: AbortSignal,
    extras?: { task: true },
  ): Promise<SessionTurn | undefined> {
    const session = await this.coordinator.getSession(sessionId, signal, extras);
    return session && this.newestTurn(session);
  }

  async all(filter: SessionFilter, signal: AbortSignal): Promise<SessionTurn[]> {
    // A session that starts meanwhile shifts the pages, and would repeat a row.
    const found = new Map<string, SessionTurn>();
    for (let offset = 0; ;) {
      const { turns, total } = await this.page(filter, { limit: LARGEST_PAGE, offset }, signal);
      for (const turn of turns) found.set(turn.session.session_id, turn);
      offset += turns.length;
      if (turns.length === 0 || offset >= total) return [...found.values()];
    }
  }

  async page(
    filter: SessionFilter,
    page: PageQuery,
    signal: AbortSignal,
  ): Promise<{ turns: SessionTurn[]; total: number }> {
    const { sessions, total_count } = await this.coordinator
      .pageSessions({ ...filter, ...page }, signal)
      .catch((error: unknown) => {
        throw filter.descendants_of && isAppError(error, 'not_found')
          ? unknownSession(filter.descendants_of)
          : error;
      });
    return { turns: sessions.map((session) => this.newestTurn(session)), total: total_count };
  }

  async wait(sessionId: string, runId: string | undefined, call: Call): Promise<TurnState> {
    if (runId === undefined) return (await this.waitForMany([sessionId], { mode: 'all' }, call))[0]!;
    const { signal } = call;
    let followed = runId;
    let awaitsCallback = false;
    const read = async (): Promise<TurnState[]> => {
      // The poll of a run that has ended returns at once, so the session's is held in its place.
      if (awaitsCallback) await this.hold({ session_ids: [sessionId], through_callbacks: true }, call);
      for (;;) {
        const run = await this.coordinator.waitForRun(followed, holdUntil(call.deadline), signal);
        const session = run && (await this.coordinator.getSession(sessionId, signal));
        if (!session) throw unknownSession(sessionId);
        // The session's status may be that of a later turn.
        const turn = turnOf({ ...session, status: 'finished' }, run, this.redactor);
        awaitsCallback = awaitedBy(turn).length > 0;
        if (!hasCompleted(turn) || session.last_run?.run_id === followed) return [turn];
        const next = callbackAfter(run, await this.coordinator.listRuns({ sessionId }, signal));
        if (!next) return [turn];
        followed = next.run_id;
      }
    };
    return (await watch(read, { mode: 'all' }, call))[0]!;
  }

  waitForMany(session_ids: string[], options: WaitOptions, call: Call): Promise<TurnState[]> {
    const { mode, ignoreRequests: ignore_requests } = options;
    const wait = { session_ids, mode, ignore_requests, through_callbacks: true };
    // The first reading is not held, so that it shows which of them were over before this call.
    let readings = 0;
    return watch(() => this.hold(wait, call, readings++ === 0 ? 0 : undefined), options, call);
  }

  async reportOf({ run, session }: TurnState, signal: AbortSignal): Promise<RunReport> {
    // A session shows only a summary of its newest run.
    const whole =
      run && !run.created_at ? await this.coordinator.getRun(run.run_id, signal) : (run as Run | undefined);
    if (!whole || !isCallback(whole)) return whole ?? {};
    return withEarlierTurns(
      whole,
      await this.coordinator.listRuns({ sessionId: session.session_id }, signal),
    );
  }

  async events(sessionId: string, page: PageQuery, signal: AbortSignal): Promise<EventsPage> {
    const found = await this.coordinator.pageEvents(sessionId, page, signal);
    if (!found) throw unknownSession(sessionId);
    return { events: found.events, total: found.total_count };
  }

  async stop(
    { session: { session_id }, status }: TurnState,
    descendants: boolean,
    call: Call,
  ): Promise<TurnState[]> {
    const named = await this.coordinator.stopSession(session_id, { descendants }, call.signal);
    if (!named) throw unknownSession(session_id);
    const ids = !descendants && isLive(status) ? [session_id] : named;
    const turns: TurnState[] = [];
    for (let from = 0; from < ids.length; from += LARGEST_PAGE) {
      const wait = { session_ids: ids.slice(from, from + LARGEST_PAGE), ignore_requests: true };
      turns.push(...(await watch(() => this.hold(wait, call), UNTIL_STOPPED, call)));
    }
    return turns;
  }

  /** One long poll of sessions. */
  private async hold(
    wait: Omit<SessionWait, 'timeout_seconds'>,
    call: Call,
    timeout_seconds = holdUntil(call.deadline),
  ): Promise<SessionTurn[]> {
    const sessions = await this.coordinator.waitForSessions({ ...wait, timeout_seconds }, call.signal);
    return wait.session_ids.map((id) => {
      const session = sessions.find(({ session_id }) => session_id === id);
      if (!session) throw unknownSession(id);
      return this.newestTurn(session);
    });
  }

  private newestTurn(session: Session): SessionTurn {
    return turnOf(session, session.last_run ?? undefined, this.redactor);
  }
}
