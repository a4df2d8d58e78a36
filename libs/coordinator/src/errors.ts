import { AppError, clip } from '@quarterdeck/base';
import type { RunRow } from './store/schema.js';

const notFound = (message: string, hint: string): AppError => new AppError('not_found', message, { hint });

const LIST_SESSIONS = 'Check the id against the list of sessions.';

export const sessionNotFound = (id?: string): AppError =>
  notFound(id === undefined ? 'Session not found' : `Session '${clip(id, 200)}' not found`, LIST_SESSIONS);

export const parentNotFound = (id: string): AppError =>
  notFound(`Parent session '${clip(id, 200)}' not found`, LIST_SESSIONS);

export const runNotFound = (): AppError =>
  notFound('Run not found', 'Check the id. A run is deleted with its session.');

export const requestNotFound = (): AppError =>
  notFound('Request not found', "Check the id against the session's `requests`.");

export const runConflict = (
  { run_id, status }: Pick<RunRow, 'run_id' | 'status'>,
  message: string,
): AppError =>
  new AppError('conflict', message, {
    hint: 'Leave the run as it is.',
    reason: 'run_conflict',
    details: { run_id, status },
  });

export const runnerNotFound = (): AppError =>
  notFound('Runner not found', 'Check the id against the list of runners.');

export const invalidRequest = (message: string): AppError =>
  new AppError('invalid_input', message, { hint: 'Correct the request and send it again.' });
