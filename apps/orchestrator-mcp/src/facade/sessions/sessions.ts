import { AppError, clip } from '@quarterdeck/base';
import type { CoordinatorClient, PageQuery, SessionFilter } from '@quarterdeck/coordinator-client';
import type {
  Run,
  RunAccepted,
  RunReport,
  RunRequest,
  SessionEvent,
} from '@quarterdeck/coordinator-protocol';
import type { Call } from '@quarterdeck/mcp-core';
import type { SessionTurn, TurnState } from './turn-state.js';

export type Submission = RunRequest & { session_id: string };

export interface WaitOptions {
  mode: 'any' | 'all';
  /** Wait on although a request is open. */
  ignoreRequests?: boolean;
}

export interface EventsPage {
  events: SessionEvent[];
  total: number;
  /** The session may have more events than the coordinator lists. */
  isCut?: boolean;
}

/** What sessions are really doing, on either kind of coordinator. It keeps nothing, so any number of facades agree. */
export interface Sessions {
  readonly coordinator: CoordinatorClient;
  /** `check` throws what is wrong with the request in the caller's terms. */
  submit(request: Submission, check: () => Promise<void>, call: Call): Promise<RunAccepted>;
  /** With `task`, the session has that too, if the coordinator still knows it. */
  newest(sessionId: string, signal: AbortSignal, extras?: { task: true }): Promise<SessionTurn | undefined>;
  /** Newest session first, as is `page`. */
  all(filter: SessionFilter, signal: AbortSignal): Promise<SessionTurn[]>;
  page(
    filter: SessionFilter,
    page: PageQuery,
    signal: AbortSignal,
  ): Promise<{ turns: SessionTurn[]; total: number }>;
  /**
   * Follows one run, or else the session's newest, through its children's callbacks to the final answer.
   * An open request or the call's deadline ends the wait sooner.
   */
  wait(sessionId: string, runId: string | undefined, call: Call): Promise<TurnState>;
  /** The same for the newest turns of any or all of these sessions. They come in the order of the ids. */
  waitForMany(sessionIds: string[], options: WaitOptions, call: Call): Promise<TurnState[]>;
  /** What a turn has left, or has reported so far. */
  reportOf(turn: TurnState, signal: AbortSignal): Promise<RunReport & Partial<Pick<Run, 'demands' | 'type'>>>;
  events(sessionId: string, page: PageQuery, signal: AbortSignal): Promise<EventsPage>;
  /** Gives those that were told to stop, once they have or at the call's deadline. */
  stop(turn: TurnState, descendants: boolean, call: Call): Promise<TurnState[]>;
}

export function unknownSession(sessionId: string): AppError {
  return new AppError('not_found', `No session has the id "${clip(sessionId, 100)}".`, {
    hint: 'Call list_agent_sessions for the ids.',
  });
}
