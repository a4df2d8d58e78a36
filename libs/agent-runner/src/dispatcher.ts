import path from 'node:path';
import { expandPath, messageOf, sleep } from '@quarterdeck/base';
import type { ClaimedRun } from '@quarterdeck/coordinator-protocol';
import { isOutage, persist } from './link/coordinators.js';
import type { Ending } from './link/reporter.js';
import { ActiveRun, type Workshop } from './turn/active-run.js';
import { Resumes } from './turn/resumes.js';

/** Keeps a coordinator that answers at once, with nothing new, from making the loop spin. */
const MIN_IDLE_POLL_MS = 50;

export interface ChildPlace {
  /** Absent where the coordinator's default, the parent's project, is right. */
  folder?: string;
  /** Set for a folder that only this machine has. */
  hostname?: string;
}

/** Takes work from the coordinator, and keeps it informed of the runs that are here. */
export class Dispatcher {
  private readonly runs = new Map<string, ActiveRun>();
  private readonly shop: Workshop;

  constructor(
    shop: Omit<Workshop, 'isInUse' | 'resumes'>,
    private readonly leaving: AbortSignal,
  ) {
    const isInUse: Workshop['isInUse'] = (folder, besides) =>
      this.active.some(
        (other) => other !== besides && `${other.cwd}${path.sep}`.startsWith(folder + path.sep),
      );
    this.shop = { ...shop, isInUse, resumes: new Resumes(shop.link) };
  }

  get active(): ActiveRun[] {
    return [...this.runs.values()];
  }

  sessionOfToken(token: string): string | undefined {
    return this.runOfToken(token)?.run.session_id;
  }

  placeChild(token: string, given: string | undefined): ChildPlace {
    const { context, link, worktrees } = this.shop;
    const cwd = this.runOfToken(token)?.cwd;
    if (!cwd) return { folder: given };
    const folder = expandPath(given ?? '.', context.settings.env, cwd);
    if (worktrees.lend(folder)) return { folder, hostname: link.registration.hostname };
    // The child's runner, which may be another user's, expands a `~`.
    return { folder: given === undefined || /^~($|\/)/.test(given) ? given : folder };
  }

  /** Until the runner leaves, or the coordinator tells it to. */
  async poll(): Promise<void> {
    const { link, context } = this.shop;
    let complaint: string | undefined;
    const complain = (error: unknown): true => {
      if (!isOutage(error) && complaint !== (complaint = messageOf(error)))
        context.logger.error(`The runner gets no work, and keeps asking. ${complaint}`);
      return true;
    };
    while (!this.leaving.aborted) {
      const asked = performance.now();
      const answer = await persist(() => link.poll(this.leaving), complain, this.leaving).catch(
        () => undefined,
      );
      if (!answer || answer.deregistered) return;
      const stopped = this.active
        .filter(({ run }) => answer.stop_sessions?.includes(run.session_id))
        .filter((active) => active.interrupt({ status: 'stopped' }));
      if (answer.run) this.take(answer.run);
      else if (stopped.length === 0) await this.pause(MIN_IDLE_POLL_MS - (performance.now() - asked));
    }
  }

  /** Until the signal aborts, which is after the last report. */
  async beat(signal: AbortSignal): Promise<void> {
    const { link } = this.shop;
    const beatOnce = async (): Promise<void> => {
      await link.post('/runner/heartbeat', { run_ids: [...this.runs.keys()] }, signal);
      await Promise.all(this.active.map((active) => this.dropIfEnded(active, signal)));
    };
    try {
      for (;;) {
        await sleep(link.heartbeatMs, signal);
        await persist(beatOnce, () => true, signal);
      }
    } catch {
      // Only the signal ends the loop.
    }
  }

  async interruptAll(ending: Ending): Promise<void> {
    for (const active of this.active) active.interrupt(ending);
    await Promise.all(this.active.map((active) => active.finished));
  }

  private runOfToken(token: string): ActiveRun | undefined {
    return this.active.find((active) => active.isWorking && active.token === token);
  }

  private take(run: ClaimedRun): void {
    const earlier = this.runs.get(run.run_id);
    // A claim whose `started` was slow comes again. The same run must never be under way twice.
    if (earlier) return void earlier.finished.then(() => earlier.hasBegun || this.take(run));
    if (this.leaving.aborted) return;
    for (const active of this.active) {
      if (active.run.session_id === run.session_id && this.shop.link.isOurs) active.interrupt(GIVEN_UP);
    }
    const active = new ActiveRun(run, this.shop);
    this.runs.set(run.run_id, active);
    void active.finished.then(() => this.runs.delete(run.run_id));
  }

  /** The coordinator fails the runs of a runner that it has not heard from, and their agents must not work on. */
  private async dropIfEnded(active: ActiveRun, signal: AbortSignal): Promise<void> {
    if (active.isWorking && (await this.shop.link.hasEnded(active.run.run_id, signal)))
      active.interrupt(GIVEN_UP);
  }

  private async pause(ms: number): Promise<void> {
    if (ms > 0) await sleep(ms, this.leaving).catch(() => undefined);
  }
}

const GIVEN_UP: Ending = { status: 'failed', error: 'The coordinator had given the run up.' };
