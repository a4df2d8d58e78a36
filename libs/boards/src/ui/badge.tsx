import type { ReactNode } from 'react';
import type { Tone } from '../model/tone.js';

const TONES: [RegExp, Tone][] = [
  [/^(running|idle|finished|completed|approved|open|merged)$/i, 'good'],
  [/^(starting|stopping|pending|busy|deleting|working|changes requested)$/i, 'busy'],
  [/^(fatal|backoff|flapping|unresponsive|failed|disconnected|unknown|overdue|high)$/i, 'bad'],
];

/** Without a `tone`, a well-known word has its own colour. `isPlain` leaves that out, where it would mislead. */
export function Badge({ word, tone, isPlain }: { word: string; tone?: Tone; isPlain?: boolean }): ReactNode {
  const shown = isPlain ? undefined : (tone ?? TONES.find(([pattern]) => pattern.test(word))?.[1]);
  return <span className={`badge ${shown ?? ''}`}>{word.toLowerCase().replaceAll('_', ' ')}</span>;
}
