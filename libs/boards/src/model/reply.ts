import { nextStepAfter, type ToolFailure } from './hints.js';

/** A tool's envelope. */
export interface ToolReply<Data> {
  status: 'ok' | 'warning' | 'error';
  message: string;
  data: Data;
  error?: ToolFailure;
}

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status?: number,
    /** The person's next step, after a tool's failure. */
    readonly hint?: string,
    /** The tool's error code, such as `not_found`. */
    readonly code?: string,
  ) {
    super(message);
  }
}

/** The code of a call that a view's client did not complete. The person may have declined it, so it is not repeated. */
export const NOT_PASSED_ON = 'not_passed_on';

export const toError = (error: unknown): ApiError =>
  error instanceof ApiError ? error : new ApiError(String(error));

export const failureOf = ({ message, error }: ToolReply<unknown>, server: string): ApiError =>
  new ApiError(message, undefined, error && nextStepAfter(error, server), error?.code);

export const warningIn = ({ status, message }: ToolReply<unknown>): string | undefined =>
  status === 'warning' ? message : undefined;
