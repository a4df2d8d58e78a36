import { randomUUID } from 'node:crypto';
import { Deadline, type Loop, messageOf, repeat, waitAtMost } from '@quarterdeck/base';
import { Reporter } from '../long-work/reporter.js';
import { SETTINGS } from '../settings.js';
import type { TurnRow } from '../threads/schema.js';
import type { Claim } from '../threads/turns.js';
import type { ChatDependencies } from './dependencies.js';
import { MAX_HISTORY_ITEMS } from './history.js';
import { savedTurnOf } from './saved-turn.js';
import { thisProcess, hasExited } from './this-process.js';
import { Turn } from './turn.js';

/** A turn is abandoned once its beat has stood still for this many rounds. Rounds are counted, as clocks may differ. */
const ROUNDS_PER_LEASE = 5;
/** A database that does not answer must not hold up a shutdown. */
const LAST_LOOK_MS = 1000;

/**
 * Keeps this service's turns in step with the database: it shows that they live, passes on the stops and
 * answers that reach them there, and takes over the turns of a service that has gone.
 */
export class TurnKeeper {
  /** By thread id. */
  readonly held = new Map<string, Turn>();
  /** The held turns whose claim is stored. */
  private readonly claimed = new WeakSet<Turn>();
  private readonly adopted = new WeakSet<Turn>();
  private readonly serviceId = randomUUID();
  private readonly reporter: Reporter;
  /** Of other services' turns, by holder. */
  private silences = new Map<string | null, { beat: number; rounds: number }>();
  private looking: Promise<void> = Promise.resolve();
  private nextLook: Promise<void> | undefined;
  private loop: Loop | undefined;
  private isWatching = false;
  private isClosed = false;

  constructor(private readonly dependencies: ChatDependencies) {
    this.reporter = new Reporter(dependencies);
  }

  start(): void {
    const everyMs = this.dependencies.settings.get(SETTINGS.turnLeaseMs) / ROUNDS_PER_LEASE;
    const onFailure = (error: unknown): void => this.note(error);
    this.loop = repeat({ everyMs, onFailure }, async () => {
      await this.beat().catch(onFailure);
      await this.look();
      for (const silence of this.silences.values()) silence.rounds++;
    });
  }

  newClaim(thread_id: string): Claim {
    return { thread_id, holder: `${this.serviceId}/${randomUUID()}`, process: thisProcess() };
  }

  /** The turn counts as this service's until it is released. */
  hold(turn: Turn): void {
    const { held } = this;
    const { active } = this.dependencies.metrics;
    active.set(held.set(turn.claim.thread_id, turn).size);
    if (this.isClosed) void turn.shutDown();
    void turn.released.then(() => {
      if (held.get(turn.claim.thread_id) === turn) held.delete(turn.claim.thread_id);
      active.set(held.size);
    });
  }

  confirm(turn: Turn): void {
    this.claimed.add(turn);
    if (!this.isWatching) void this.look();
  }

  /** Whether the connection to which this turn streamed is known to be gone, because its service went. */
  hasLostClient(turn: Turn): boolean {
    return this.adopted.has(turn) && !turn.saved.isLasting;
  }

  /** Reads the database and acts on it. Calls that come during a look share the next one. */
  look(): Promise<void> {
    return (this.nextLook ??= this.looking =
      this.looking.then(() => {
        this.nextLook = undefined;
        return this.lookOnce().catch((error: unknown) => this.note(error));
      }));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await waitAtMost(Promise.all([this.loop?.stop(), this.looking]), LAST_LOOK_MS);
    await Promise.all([this.reporter.close(), ...[...this.held.values()].map((turn) => turn.shutDown())]);
  }

  private async beat(): Promise<void> {
    const holders = [...this.held.values()].map(({ claim }) => claim.holder);
    if (holders.length > 0) await this.dependencies.turns.beat(holders);
  }

  private async lookOnce(): Promise<void> {
    const { turns, followUps } = this.dependencies;
    if (this.isClosed) return;
    if (!this.isWatching) await turns.watch(() => void this.look());
    this.isWatching = true;
    // A turn that is claimed during the read may be missing from it.
    const mine = [...this.held.values()].filter((turn) => this.claimed.has(turn));
    const followed = await followUps.all();
    const rows = await turns.all();
    if (this.isClosed) return;
    for (const turn of mine) turn.notice(rows.find(({ thread_id }) => thread_id === turn.claim.thread_id));
    this.reporter.sync(followed, rows);
    const others = rows.filter(({ thread_id }) => !this.held.has(thread_id));
    this.silences = new Map(
      others.map(({ holder, beat }) => {
        const before = this.silences.get(holder);
        return [holder, before?.beat === beat ? before : { beat, rounds: 0 }];
      }),
    );
    for (const row of others) if (this.isAbandoned(row)) await this.adopt(row);
  }

  /** A turn of this service that it no longer holds is one whose last write failed. */
  private isAbandoned({ holder, process }: TurnRow): boolean {
    if (holder === null || holder.startsWith(this.serviceId) || hasExited(process)) return true;
    return this.silences.get(holder)!.rounds >= ROUNDS_PER_LEASE;
  }

  private async adopt(seen: TurnRow): Promise<void> {
    const { turns, threads, access, settings } = this.dependencies;
    const { thread_id: threadId, owner } = seen;
    const claim = this.newClaim(threadId);
    const row = await turns.adopt(seen, claim);
    if (!row) return;
    const thread = await threads.items(threadId, owner, MAX_HISTORY_ITEMS);
    const saved = savedTurnOf(row);
    const { requestId, timeZone, model } = saved;
    const request = { requestId, timeZone, model, threadId, principal: access.restore(saved.user) };
    const turn = new Turn(this.dependencies, claim, request, saved);
    this.hold(turn);
    this.claimed.add(turn);
    this.adopted.add(turn);
    turn.notice(row);
    void turn.run(
      { thread, adopted: row, deadline: Deadline.in(settings.get(SETTINGS.turnTimeoutMs)) },
      () => {},
    );
    // An answer may have come since the row was read.
    void this.look();
  }

  /** /health and each request say that the database is down, so this need not. */
  private note(error: unknown): void {
    this.dependencies.logger.debug('turns not checked', { reason: messageOf(error) });
  }
}
