import { textOf } from './event-text.js';
import type { Sessions } from './sessions.js';
import type { TurnState } from './turn-state.js';

const TAIL_LENGTH = 200;

/** What the agent said among the last events of a turn that was cut off and so left no result. */
export async function lastWordsOf(
  sessions: Pick<Sessions, 'events'>,
  { session: { session_id }, run }: TurnState,
  signal: AbortSignal,
): Promise<string> {
  const { total } = await sessions.events(session_id, { limit: 1, offset: 0 }, signal);
  const tail = { limit: TAIL_LENGTH, offset: Math.max(0, total - TAIL_LENGTH) };
  return (await sessions.events(session_id, tail, signal)).events
    .filter(({ run_id, role }) => run_id === run?.run_id && role === 'assistant')
    .map(textOf)
    .join('\n\n');
}
