import { AppError } from '@quarterdeck/base';

export const noSandbox = (cause: string, hint: string): AppError =>
  new AppError('not_configured', `No sandbox can be had: ${cause}.`, { hint, reason: 'sandbox_unavailable' });
