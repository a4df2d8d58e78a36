import { isDeepStrictEqual } from 'node:util';
import { AppError, isAppError, type Redactor } from '@quarterdeck/base';
import type { CoordinatorClient, PageQuery, SessionFilter } from '@quarterdeck/coordinator-client';
import {
  EVENTS_PAGE_SIZE,
  type Run,
  type RunAccepted,
  type RunReport,
  type Session,
  taskOf,
} from '@quarterdeck/coordinator-protocol';
import type { Call } from '@quarterdeck/mcp-core';
import pLimit from 'p-limit';
import { ancestry } from './ancestry.js';
import { callbackAfter, runsThatCallBack } from './callbacks.js';
import {
  type EventsPage,
  type Sessions,
  type Submission,
  unknownSession,
  type WaitOptions,
} from './sessions.js';
import { resultOf } from './turn-result.js';
import { hasCompleted, isLive, type SessionTurn, turnOf, type TurnState } from './turn-state.js';
import { UNTIL_STOPPED, watch } from './watch.js';

const MAX_POLL_INTERVAL_MS = 500;

const isWithRunner = (run: Run | undefined): run is Run =>
  run?.status === 'claimed' || run?.status === 'running' || run?.status === 'stopping';

/** Sessions on the Agent Orchestrator's coordinator, for which the facade does the checking, paging and polling. */
export class UpstreamSessions implements Sessions {
  constructor(
    readonly coordinator: CoordinatorClient,
    private readonly redactor: Redactor,
  ) {}

  async submit(
    { idempotency_key, worktree, ...request }: Submission,
    check: () => Promise<void>,
    call: Call,
  ): Promise<RunAccepted> {
    if (worktree) {
      throw new AppError(
        'not_configured',
        'This coordinator cannot make worktrees, so nothing was started.',
        {
          hint: "Make one yourself and pass it as project_dir, or use Quarterdeck's coordinator.",
        },
      );
    }
    // It accepts any blueprint's name, and an unknown parent leaves its database locked for every user.
    await check();
    return call.uninterrupted(async (signal) => {
      try {
        return await this.coordinator.createRun(request, signal);
      } catch (error) {
        // The key gives the session's id, and an id in use is a conflict.
        if (idempotency_key && isAppError(error, 'conflict')) return this.replay(request, signal);
        // A start that is refused for its blueprint leaves a session that stays pending for ever.
        if (request.type === 'start_session' && isAppError(error, 'not_configured')) {
          // The refusal is what the caller needs to hear, even if tidying up fails too.
          await this.coordinator.deleteSession(request.session_id, signal).catch(() => false);
        }
        throw error;
      }
    });
  }

  async newest(sessionId: string, signal: AbortSignal): Promise<SessionTurn | undefined> {
    const runs = await this.coordinator.listRuns({}, signal);
    const session = await this.coordinator.getSession(sessionId, signal);
    const run = runs.findLast(({ session_id }) => session_id === sessionId);
    if (!session) return undefined;
    const first = runs.find(({ session_id, type }) => session_id === sessionId && type === 'start_session');
    const task = first?.parameters ? taskOf(first.parameters) : undefined;
    return this.withAwaited(await this.stateOf({ ...session, task }, run, signal), runs, signal);
  }

  async all(filter: SessionFilter, signal: AbortSignal): Promise<SessionTurn[]> {
    const runs = await this.coordinator.listRuns({}, signal);
    const newest = new Map(runs.map((run) => [run.session_id, run]));
    const sessions = await this.coordinator.listSessions(signal);
    const callingBack = runsThatCallBack(runs);
    const turns = await pLimit(8).map(sessions, async (session) =>
      this.withAwaited(
        await this.stateOf(session, newest.get(session.session_id), signal),
        callingBack,
        signal,
      ),
    );
    const ancestorsOf = ancestry(turns);
    const fits = (wanted: string | undefined, value: string | null): boolean => !wanted || wanted === value;
    return turns.filter(
      ({ session, status }) =>
        fits(filter.status, status) &&
        fits(filter.agent_name, session.agent_name) &&
        fits(filter.parent_session_id, session.parent_session_id) &&
        (!filter.descendants_of || ancestorsOf(session.session_id).includes(filter.descendants_of)),
    );
  }

  async page(
    filter: SessionFilter,
    { limit, offset }: PageQuery,
    signal: AbortSignal,
  ): Promise<{ turns: SessionTurn[]; total: number }> {
    const turns = await this.all(filter, signal);
    return { turns: turns.slice(offset, offset + limit), total: turns.length };
  }

  async wait(sessionId: string, runId: string | undefined, call: Call): Promise<TurnState> {
    const { signal } = call;
    let followed = runId ?? (await this.newest(sessionId, signal))?.run?.run_id;
    const read = async (): Promise<TurnState[]> => {
      const run = followed === undefined ? undefined : await this.coordinator.getRun(followed, signal);
      const session = await this.coordinator.getSession(sessionId, signal);
      if (!session || (followed !== undefined && !run)) throw unknownSession(sessionId);
      const turn = await this.stateOf(session, run, signal);
      if (!run || !hasCompleted(turn)) return [turn];
      const runs = await this.coordinator.listRuns({}, signal);
      const next = callbackAfter(run, runs);
      if (!next) return [await this.withAwaited(turn, runs, signal)];
      followed = next.run_id;
      return read();
    };
    return (await watch(read, { mode: 'all', maxIntervalMs: MAX_POLL_INTERVAL_MS }, call))[0]!;
  }

  waitForMany(sessionIds: string[], options: WaitOptions, call: Call): Promise<TurnState[]> {
    const read = async (): Promise<TurnState[]> => {
      const turns = await this.all({}, call.signal);
      return sessionIds.map((id) => {
        const turn = turns.find(({ session }) => session.session_id === id);
        if (!turn) throw unknownSession(id);
        return turn;
      });
    };
    return watch(read, { ...options, maxIntervalMs: MAX_POLL_INTERVAL_MS }, call);
  }

  async reportOf(turn: TurnState, signal: AbortSignal): Promise<RunReport> {
    return hasCompleted(turn) ? { result: await resultOf(this.coordinator, turn, signal) } : {};
  }

  async events(sessionId: string, { limit, offset }: PageQuery, signal: AbortSignal): Promise<EventsPage> {
    const all = await this.coordinator.listEvents(sessionId, signal);
    if (!all) throw unknownSession(sessionId);
    return {
      events: all.slice(offset, offset + limit),
      total: all.length,
      isCut: all.length >= EVENTS_PAGE_SIZE,
    };
  }

  /** Looks again after each round, since a stopped child's callback resumes its parent. */
  stop(
    { session: { session_id: sessionId } }: TurnState,
    descendants: boolean,
    call: Call,
  ): Promise<TurnState[]> {
    const toldRuns = new Map<string, string | undefined>();
    const round = async (): Promise<TurnState[]> => {
      for (;;) {
        const turns = await this.all({}, call.signal);
        const ancestorsOf = ancestry(turns);
        const untold = turns.filter(({ session: { session_id: id }, run, status }) => {
          if (id !== sessionId && !(descendants && ancestorsOf(id).includes(sessionId))) return false;
          return isLive(status) && !(toldRuns.has(id) && toldRuns.get(id) === run?.run_id);
        });
        if (untold.length === 0) return turns.filter(({ session }) => toldRuns.has(session.session_id));
        for (const { session, run } of untold) {
          await this.coordinator.stopSession(session.session_id, { descendants: false }, call.signal);
          toldRuns.set(session.session_id, run?.run_id);
        }
      }
    };
    return watch(round, { ...UNTIL_STOPPED, maxIntervalMs: MAX_POLL_INTERVAL_MS }, call);
  }

  private async replay(
    { session_id, parameters, agent_name }: Submission,
    signal: AbortSignal,
  ): Promise<RunAccepted> {
    const [first] = await this.coordinator.listRuns({ sessionId: session_id }, signal);
    const isSame =
      first?.type === 'start_session' &&
      first.agent_name === (agent_name ?? null) &&
      isDeepStrictEqual(first.parameters, parameters);
    if (isSame) return { session_id, run_id: first.run_id, status: first.status, replayed: true };
    throw new AppError('conflict', `This idempotency_key has already started session ${session_id}.`, {
      hint: 'Call get_agent_session_result for its answer, or use a new key for new work.',
    });
  }

  /** Adds the children whose callbacks will resume it, which this coordinator does not name. */
  private async withAwaited(turn: SessionTurn, runs: Run[], signal: AbortSignal): Promise<SessionTurn> {
    if (turn.status !== 'finished' && turn.status !== 'idle') return turn;
    const awaited = new Set<string>();
    for (const run of runsThatCallBack(runs)) {
      if (run.parent_session_id !== turn.session.session_id) continue;
      // A run whose runner is lost stays active, and never calls back.
      const child = await this.coordinator.getSession(run.session_id, signal);
      if (child && (await this.stateOf(child, run, signal)).status !== 'failed') awaited.add(run.session_id);
    }
    if (awaited.size === 0) return turn;
    return turnOf({ ...turn.session, awaited_session_ids: [...awaited] }, turn.run, this.redactor);
  }

  /** Pass a run that was read before its session. */
  private async stateOf(
    session: Session,
    earlier: Run | undefined,
    signal: AbortSignal,
  ): Promise<SessionTurn> {
    if (session.status !== 'failed' || !isWithRunner(earlier)) return turnOf(session, earlier, this.redactor);
    // Either the run failed between the two reads, or its runner is lost and it will never change.
    const run = await this.coordinator.getRun(earlier.run_id, signal);
    if (!isWithRunner(run) || !(await this.hasLostRunner(run, signal)))
      return turnOf(session, run, this.redactor);
    return { session, run, status: 'failed', reason: 'Its runner was lost.' };
  }

  private async hasLostRunner(run: Run, signal: AbortSignal): Promise<boolean> {
    if (run.type === 'start_session') return true;
    // A resumed session may read `failed` from the turn before.
    try {
      const runner = (await this.coordinator.listRunners(signal)).find(
        ({ runner_id }) => runner_id === run.runner_id,
      );
      // A restarted runner has its old id, but not its old work.
      return !runner || Date.parse(runner.registered_at ?? '') > Date.parse(run.claimed_at ?? '');
    } catch (error) {
      if (isAppError(error, 'not_found')) return true;
      throw error;
    }
  }
}
