import type { TurnRow } from '../threads/schema.js';
import type { TurnChange } from '../threads/turns.js';
import type { TurnRequest } from './request.js';
import type { SavedTurn } from './saved-turn.js';
import type { Emit, Transcript } from './transcript.js';
import type { TurnTimer } from './turn-timer.js';

/** What the parts of a running turn share. */
export interface TurnScope {
  request: TurnRequest;
  saved: SavedTurn;
  signal: AbortSignal;
  timer: TurnTimer;
  transcript: Transcript;
  emit: Emit;
  /** Ends the turn with this error, unless it has ended. */
  fail(error: unknown): void;
  /** Resolves once the transcript and this change are stored. */
  store(change?: Partial<TurnChange>): Promise<void>;
  /** Resolves with the turn's row, once that has the decision of this approval. */
  decided: (approvalId: string) => Promise<TurnRow>;
}
