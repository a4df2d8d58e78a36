import type { TurnRow } from '../threads/schema.js';
import type { TurnRequest } from './request.js';
import type { SavedUser } from './saved-access.js';

/** What another service needs to go on with a turn. */
export interface SavedTurn extends Pick<TurnRequest, 'requestId' | 'timeZone' | 'model'> {
  id: string;
  user: SavedUser;
  /** False for a turn that streams to the connection which began it, and is cancelled with that. */
  isLasting: boolean;
}

export const savedTurnOf = ({ saved }: Pick<TurnRow, 'saved'>): SavedTurn => JSON.parse(saved) as SavedTurn;
