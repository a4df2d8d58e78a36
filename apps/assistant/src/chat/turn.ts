import { watchAccess } from '@quarterdeck/auth';
import { linkedController } from '@quarterdeck/base';
import { accessEnded } from '../errors.js';
import type { TurnRow } from '../threads/schema.js';
import { type Claim, turnLost } from '../threads/turns.js';
import type { ChatDependencies } from './dependencies.js';
import type { TurnRequest } from './request.js';
import type { SavedTurn } from './saved-turn.js';
import { traceTurn } from './trace-turn.js';
import type { Emit } from './transcript.js';
import { interrupted, SHUTTING_DOWN, TurnRun, type TurnStart } from './turn-run.js';
import { TurnWriter } from './turn-writer.js';

/** A turn that this service holds, and the ways to reach it from outside. `TurnRun` does its work. */
export class Turn {
  /** Resolves once all that the turn did is stored, or cannot be. */
  readonly released: Promise<void>;
  /** Gives up a turn that will not be run. */
  readonly release: () => void;
  private readonly controller: AbortController;
  private readonly writer: TurnWriter;
  private isShuttingDown = false;
  private row: TurnRow | undefined;
  private onRow = (): void => {};

  /** `cancelled` aborts when the client of a streamed turn stops it or goes away. */
  constructor(
    private readonly dependencies: ChatDependencies,
    readonly claim: Claim,
    readonly request: TurnRequest,
    readonly saved: SavedTurn,
    cancelled?: AbortSignal,
  ) {
    const { controller, release: unlink } = linkedController(cancelled);
    const stopWatching = watchAccess(request.principal, 'stream', (reason) =>
      controller.abort(accessEnded(reason)),
    );
    let resolve = (): void => {};
    this.released = new Promise((settle) => (resolve = settle));
    this.release = () => {
      unlink();
      stopWatching();
      resolve();
    };
    this.controller = controller;
    this.writer = new TurnWriter(
      (change) => dependencies.turns.write(claim, change),
      (reason) => controller.abort(reason),
    );
  }

  /** True from the moment it is stopped or has its answer, though it may still be storing that. */
  get isOver(): boolean {
    return this.controller.signal.aborted;
  }

  stop(): Promise<void> {
    this.controller.abort();
    return this.released;
  }

  /** Ends the turn, unless it waits for an approval: then it is left for the next service. */
  shutDown(): Promise<void> {
    this.isShuttingDown = !this.isOver;
    this.controller.abort(interrupted(SHUTTING_DOWN));
    return this.released;
  }

  /** Takes in what the database says of this thread's turn, through which other requests and services reach it. */
  notice(row: TurnRow | undefined): void {
    if (row?.holder !== this.claim.holder) return this.controller.abort(turnLost());
    if (row.is_stopping) this.controller.abort();
    this.row = row;
    this.onRow();
  }

  /** Ends with a `done` event, and never rejects. */
  run(start: TurnStart, emit: Emit): Promise<void> {
    const { dependencies, saved, controller, writer, release } = this;
    const decided = (approvalId: string): Promise<TurnRow> => this.decided(approvalId);
    const isShuttingDown = (): boolean => this.isShuttingDown;
    const held = { saved, controller, writer, release, emit, decided, isShuttingDown };
    return traceTurn(dependencies.tracer, this.request, (request) =>
      new TurnRun(dependencies, { ...held, request }, start).toEnd(),
    );
  }

  private decided(approvalId: string): Promise<TurnRow> {
    return new Promise((resolve) => {
      this.onRow = () => {
        if (this.row?.approval_id === approvalId && this.row.decision) resolve(this.row);
      };
      this.onRow();
    });
  }
}
