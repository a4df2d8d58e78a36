import type { Run } from '@quarterdeck/coordinator-protocol';

const ENDED: Run['status'][] = ['completed', 'failed', 'stopped'];

/** Both kinds of coordinator mark a callback only by how its prompt opens. */
export const isCallback = ({ type, parameters: { prompt } }: Run): boolean =>
  type === 'resume_session' && typeof prompt === 'string' && prompt.startsWith('<agent-callback');

/** The first later turn of the same session that delivers a callback. `runs` come oldest first. */
export function callbackAfter({ run_id, session_id }: Run, runs: Run[]): Run | undefined {
  const later = runs.slice(runs.findIndex((run) => run.run_id === run_id) + 1);
  return later.find((run) => run.session_id === session_id && isCallback(run));
}

/** A callback's turn with the denials and warnings of the turns that led to it, which a wait passes over. */
export function withEarlierTurns(callback: Run, runs: Run[]): Run {
  const position = runs.findIndex(({ run_id }) => run_id === callback.run_id);
  const earlier = runs.slice(0, Math.max(0, position));
  const lastPrompted = earlier.findLastIndex((run) => !isCallback(run));
  const turns = [...earlier.slice(Math.max(0, lastPrompted)), callback];
  const all = (field: 'denied' | 'warnings'): string[] => [
    ...new Set(turns.flatMap((run) => run[field] ?? [])),
  ];
  return { ...callback, denied: all('denied'), warnings: all('warnings') };
}

/** The runs that will resume a parent when they end. */
export const runsThatCallBack = (runs: Run[]): Run[] =>
  runs.filter(({ execution_mode, status }) => execution_mode === 'async_callback' && !ENDED.includes(status));
