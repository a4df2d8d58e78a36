import type { CoordinatorClient, Run, Session } from '@quarterdeck/coordinator-client';
import {
  type Call,
  clip,
  isToolError,
  mapConcurrently,
  pollUntil,
  type ToolContext,
  ToolError,
} from '@quarterdeck/mcp-core';
import type { Services } from '../services.js';
import { isUnderWay, type Turn, turnOf } from './turn-state.js';

export function unknownSession(sessionId: string): ToolError {
  return new ToolError('not_found', `No session has the id "${clip(sessionId, 100)}".`, {
    hint: 'Call list_agent_sessions for the ids.',
  });
}

const isWithRunner = (run: Run | undefined): run is Run =>
  run?.status === 'claimed' || run?.status === 'running' || run?.status === 'stopping';

/** Reads what sessions are really doing. It keeps nothing, so any number of facades agree. */
export class Turns {
  constructor(private readonly coordinator: CoordinatorClient) {}

  /** The newest turn of every session, newest session first. */
  async all(signal: AbortSignal): Promise<Turn[]> {
    const runs = await this.coordinator.listRuns({}, signal);
    const newest = new Map(runs.map((run) => [run.session_id, run]));
    const sessions = await this.coordinator.listSessions(signal);
    return mapConcurrently(sessions, 8, (session) =>
      this.judge(session, newest.get(session.session_id), signal),
    );
  }

  async newest(sessionId: string, signal: AbortSignal): Promise<Turn | undefined> {
    const runs = await this.coordinator.listRuns({ sessionId }, signal);
    const session = await this.coordinator.getSession(sessionId, signal);
    return session && this.judge(session, runs.at(-1), signal);
  }

  /** Follows one run to its end or to the call's deadline. */
  async wait(
    sessionId: string,
    runId: string | undefined,
    { signal, deadline, progress }: Call,
  ): Promise<Turn> {
    let reported: string | undefined;
    const read = async (): Promise<Turn> => {
      const run = runId === undefined ? undefined : await this.coordinator.getRun(runId, signal);
      const session = await this.coordinator.getSession(sessionId, signal);
      if (!session || (runId !== undefined && !run)) throw unknownSession(sessionId);
      const turn = await this.judge(session, run, signal);
      if (turn.status !== reported) progress({ message: `Session ${sessionId} is ${turn.status}.` });
      reported = turn.status;
      return turn;
    };
    const isOver = (turn: Turn): boolean => turn.run?.status === 'completed' || !isUnderWay(turn.status);
    return (await pollUntil(read, isOver, { deadline, signal, intervalMs: 10, maxIntervalMs: 500 })).value;
  }

  /** Pass a run that was read before its session. */
  private async judge(session: Session, earlier: Run | undefined, signal: AbortSignal): Promise<Turn> {
    if (session.status !== 'failed' || !isWithRunner(earlier)) return turnOf(session, earlier);
    // Either the run failed between the two reads, or its runner is lost and it will never change.
    const run = await this.coordinator.getRun(earlier.run_id, signal);
    if (!isWithRunner(run) || !(await this.hasLostRunner(run, signal))) return turnOf(session, run);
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
      if (isToolError(error, 'not_found')) return true;
      throw error;
    }
  }
}

export async function turnsFor(context: ToolContext<Services>): Promise<Turns> {
  return new Turns(await context.services.coordinatorFor(context));
}
