import { AppError } from '@quarterdeck/base';

export const jobNotFound = (): AppError =>
  new AppError('not_found', 'Job not found', {
    hint: 'A job that has ended is kept only for a while. Ask for the same again: that merges nothing twice.',
  });

export const jobConflict = (message: string): AppError =>
  new AppError('conflict', message, { hint: 'Leave the job as it is.', reason: 'job_conflict' });
