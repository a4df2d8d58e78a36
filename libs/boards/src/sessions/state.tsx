import type { ReactNode } from 'react';
import { type Session, stateOf } from '../model/session.js';
import type { Tone } from '../model/tone.js';
import { Badge } from '../ui/badge.js';

const TONES: Record<string, Tone | undefined> = {
  asks: 'busy',
  pending: 'accent',
  running: 'accent',
  stopping: 'accent',
  'to review': 'good',
  failed: 'bad',
  'check failed': 'bad',
};

/** What is settled has no colour, so that the rest stands out. */
export function StateBadge({ session }: { session: Session }): ReactNode {
  const word = stateOf(session);
  return <Badge word={word} tone={TONES[word] ?? 'plain'} />;
}
