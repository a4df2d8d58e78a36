import { AppError, isAppError, sleep } from '@quarterdeck/base';
import type { Connect, Services } from '../../facade/services.js';
import { sessionFactsOf } from '../../facade/sessions/session-facts.js';
import { sessionsOn } from '../../facade/sessions/sessions-on.js';
import { type Sessions, unknownSession } from '../../facade/sessions/sessions.js';
import { replyFor } from '../../facade/sessions/turn-reply.js';
import { hasCompleted, isFinal, type SessionTurn } from '../../facade/sessions/turn-state.js';
import { describeSpending, spendingOf } from '../../facade/sessions/usage.js';
import type { Display } from './display.js';
import type { OpenRequests } from './open-requests.js';
import { Transcript } from './transcript.js';

const POLL_MS = 250;
/** Upstream's coordinator lists all of its runs for each look, and one that is down needs time. */
const SLOW_POLL_MS = 1000;
const EXIT_STATUS = { completed: 0, failed: 1, stopped: 3 };

interface Dependencies {
  services: Services;
  display: Display;
  requests: OpenRequests;
  signal: AbortSignal;
}

/** Follows one session until its work is over. */
export class Follower {
  private readonly transcript: Transcript;
  /** The last text under each label, so that only changes are printed. */
  private readonly printed = new Map<string, string>();
  private hasBegun = false;

  constructor(
    private readonly sessionId: string,
    private readonly deps: Dependencies,
  ) {
    this.transcript = new Transcript(sessionId, deps.display, deps.services.redactor);
  }

  /** Gives the exit status. Once the session has been found, no outage of the coordinator ends it. */
  async follow(connect: Connect): Promise<number> {
    const { services, display, requests, signal } = this.deps;
    let sessions: Sessions | undefined;
    let isDown = false;
    for (;;) {
      try {
        sessions ??= await sessionsOn(await connect(signal), services.redactor, signal);
        const status = await this.look(sessions);
        if (status !== undefined) return status;
        if (isDown) display.say('The coordinator is back.', 'green');
        isDown = false;
        const ms = (await sessions.coordinator.isOurs(signal)) ? POLL_MS : SLOW_POLL_MS;
        if (!(await requests.takeReply(ms))) await sleep(ms, signal);
      } catch (error) {
        const isOutage =
          isAppError(error, 'unavailable', 'timeout') || (isAppError(error) && error.retryable);
        if (signal.aborted || !this.hasBegun || !isOutage) throw error;
        if (!isDown) display.say('The coordinator is unavailable. Waiting for it to come back.', 'yellow');
        isDown = true;
        sessions = undefined;
        await sleep(SLOW_POLL_MS, signal);
      }
    }
  }

  /** Prints what is new, and gives the exit status if nothing more will come. */
  private async look(sessions: Sessions): Promise<number | undefined> {
    const { display, requests, signal } = this.deps;
    // Read first, so that a turn that is over comes with all of its events.
    const turn = await sessions.newest(this.sessionId, signal);
    if (!turn) {
      const hint = 'Run `orchestrator-mcp list` for the ids.';
      throw new AppError('not_found', unknownSession(this.sessionId).message, { hint });
    }
    const { title, reference, requests: open = [] } = turn.session;
    if (!this.hasBegun)
      display.say(`Following session ${this.sessionId}. Ctrl+C detaches, and the agent goes on.`);
    this.hasBegun = true;
    this.printChange('title', title);
    this.printChange('reference', reference);
    const liveIds = [...requests.shownIds, ...open.map(({ request_id }) => request_id)];
    await this.transcript.catchUp(sessions, liveIds, signal);
    this.printState(turn);
    await requests.update(open, sessions.coordinator, signal);
    // A descendant may still ask after the session itself has ended.
    if (!isFinal(turn) || (open.length > 0 && requests.canAnswer)) return undefined;
    return this.finish(sessions, turn);
  }

  private printState(turn: SessionTurn): void {
    const { session, status, reason } = turn;
    // What a running agent does is in the transcript, and how a turn ended is said last.
    if (!isFinal(turn))
      this.printChange('status', status === 'running' || !reason ? status : `${status}: ${reason}`);
    for (const text of sessionFactsOf(turn, this.deps.services.redactor).fields.warnings ?? [])
      this.printChange('warning', text, `warning ${text}`);
    const { usage, tree_usage } = describeSpending(spendingOf(session, session));
    this.printChange('usage', usage);
    this.printChange('tree usage', tree_usage);
  }

  private printChange(label: string, text: string | null | undefined, key = label): void {
    if (!text || this.printed.get(key) === text) return;
    this.printed.set(key, text);
    this.deps.display.quote(label, text, label === 'warning' ? 'yellow' : 'dim');
  }

  private async finish(sessions: Sessions, turn: SessionTurn): Promise<number> {
    const { display } = this.deps;
    const { message, data, error } = await replyFor(sessions, turn, this.deps);
    if (this.transcript.isCut && data?.result_text) display.quote('result', data.result_text, 'bold');
    if (data?.worktree?.removed === false)
      display.quote('worktree', `${data.worktree.path}, branch ${data.worktree.branch}`);
    if (error) display.quote('cause', message, 'red');
    const isSilent = !error && !data?.result_text?.trim() && !data?.result_data && !data?.next_offset;
    display.say(
      `Session ${this.sessionId} is ${turn.status}${isSilent ? ', without any text' : ''}.`,
      error ? 'red' : 'green',
    );
    if (!error) return EXIT_STATUS.completed;
    return turn.status === 'stopped' && !hasCompleted(turn) ? EXIT_STATUS.stopped : EXIT_STATUS.failed;
  }
}
