export const ERROR_CODES = [
  'invalid_input',
  'not_configured',
  'authentication',
  'forbidden',
  'not_found',
  'ambiguous',
  'conflict',
  'limit_exceeded',
  'unavailable',
  'timeout',
  'upstream',
  'internal',
] as const;

export type ErrorCode = (typeof ERROR_CODES)[number];

/** An error as callers see it. */
export interface ErrorBody {
  code: ErrorCode;
  message: string;
  hint: string;
  retryable: boolean;
}

export interface ToolErrorOptions {
  /** The caller's next step. */
  hint: string;
  /** Whether the same call may work later. By default only `unavailable` and `timeout` may. */
  retryable?: boolean;
  /** For the log; a caller never sees it. */
  cause?: unknown;
}

/**
 * A failure that is explained to the caller. Anything else that a handler throws is logged and
 * reported as `internal`.
 *
 * @example throw new ToolError('conflict', '"web" is stopping.', { hint: 'Wait, then start it.' });
 */
export class ToolError extends Error {
  override readonly name: string = 'ToolError';
  readonly hint: string;
  readonly retryable: boolean;

  constructor(
    readonly code: ErrorCode,
    message: string,
    { hint, retryable, cause }: ToolErrorOptions,
  ) {
    super(message, { cause });
    this.hint = hint;
    this.retryable = retryable ?? (code === 'unavailable' || code === 'timeout');
  }

  toBody(): ErrorBody {
    return { code: this.code, message: this.message, hint: this.hint, retryable: this.retryable };
  }
}

export function isToolError(error: unknown, ...codes: ErrorCode[]): error is ToolError {
  return error instanceof ToolError && (codes.length === 0 || codes.includes(error.code));
}

/** The `code` of a Node or driver error, such as `ENOENT`. */
export function systemCode(error: unknown): string | undefined {
  if (typeof error !== 'object' || error === null) return undefined;
  if ('code' in error && typeof error.code === 'string') return error.code;
  return 'cause' in error ? systemCode(error.cause) : undefined;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
