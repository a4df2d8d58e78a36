import type { Firing } from '@quarterdeck/assistant-wire';

/** How one attempt of a firing ended. */
export interface Result {
  status: Exclude<Firing['status'], 'running' | 'held_back'>;
  message: string;
  /** How long the other side asked us to wait. */
  waitMs?: number;
  /** The call is known to have changed nothing. */
  hadNoEffect?: boolean;
  /** What the call made or changed. */
  touched?: { server: string; subjects: string[] };
  sessionId?: string;
}
