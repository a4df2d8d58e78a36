import { AppError } from '@quarterdeck/base';

export const invalidToken = (message: string, hint: string): AppError =>
  new AppError('authentication', message, { hint, reason: 'invalid_token' });

export const tokenExpired = (hint: string): AppError => invalidToken('This token has expired.', hint);
