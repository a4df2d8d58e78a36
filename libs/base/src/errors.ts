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

export interface AppErrorOptions {
  /** The caller's next step. */
  hint: string;
  /** Whether the same call may work later. By default only `unavailable` and `timeout` may. */
  retryable?: boolean;
  /** A finer cause than the code, for programs to branch on, such as `too_large`. */
  reason?: string;
  /** Further facts, for an edge whose format has a place for them. */
  details?: Record<string, unknown>;
  /** For the log; a caller never sees it. */
  cause?: unknown;
}

/**
 * A failure that is explained to the caller. Each edge renders it in its own format: a tool's envelope,
 * an HTTP reply, a line in the terminal. Anything else that is thrown is our fault, and is logged.
 *
 * @example throw new AppError('conflict', '"web" is stopping.', { hint: 'Wait, then start it.' });
 */
export class AppError extends Error {
  override readonly name: string = 'AppError';
  readonly hint: string;
  readonly retryable: boolean;
  readonly reason: string | undefined;
  readonly details: Record<string, unknown> | undefined;

  constructor(
    readonly code: ErrorCode,
    message: string,
    { hint, retryable, reason, details, cause }: AppErrorOptions,
  ) {
    super(message, { cause });
    this.hint = hint;
    this.reason = reason;
    this.details = details;
    this.retryable = retryable ?? (code === 'unavailable' || code === 'timeout');
  }

  toBody(): ErrorBody {
    return { code: this.code, message: this.message, hint: this.hint, retryable: this.retryable };
  }
}

export function isAppError(error: unknown, ...codes: ErrorCode[]): error is AppError {
  return error instanceof AppError && (codes.length === 0 || codes.includes(error.code));
}

const DISK_FAULTS: Record<string, [problem: string, hint: string]> = {
  ENOSPC: ['the disk is full', 'Free some space on that disk, then try again.'],
  EDQUOT: ["this user's disk quota is used up", 'Free some space or raise the quota, then try again.'],
  EROFS: ['its file system is read-only', 'Mount it writable. To move our own files, set QUARTERDECK_HOME.'],
  EACCES: [
    'this user lacks permission',
    'Correct its permissions. To move our own files, set QUARTERDECK_HOME.',
  ],
};

/**
 * What an edge can tell its caller: an AppError as it is, or a full or read-only disk with its repair.
 * Undefined for any other error. `file` replaces the path that the error names.
 */
export function toAppError(error: unknown, file?: string): AppError | undefined {
  if (isAppError(error)) return error;
  const code = systemCode(error) ?? '';
  const { path = '', syscall = '' } = (error ?? {}) as NodeJS.ErrnoException;
  const fault = DISK_FAULTS[code === 'EPERM' ? 'EACCES' : code];
  // Signals, sockets and starting a program fail with the same codes, and need other repairs.
  if (!fault || /^(kill|connect|listen|bind|spawn)/.test(syscall)) return undefined;
  const [problem, hint] = fault;
  const message = `${file ?? (path || 'A file')} cannot be used: ${problem} (${code}).`;
  return new AppError('not_configured', message, { hint, reason: code, cause: error });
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

/** The result, or undefined if it throws. For a parser or a lookup that says "none" by throwing. */
export function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
