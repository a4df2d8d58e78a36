import { AppError, type AppErrorOptions, type ErrorCode, systemCode } from '@quarterdeck/base';

/** A request that got no complete answer. Its reason is Node's or undici's code, such as `ECONNREFUSED`. */
export class TransportError extends AppError {
  /** False when the backend provably saw nothing, so that even a write can be sent again. */
  readonly mayHaveArrived: boolean;

  constructor(
    code: ErrorCode,
    message: string,
    options: AppErrorOptions & { reason: string; mayHaveArrived: boolean },
  ) {
    super(code, message, options);
    this.mayHaveArrived = options.mayHaveArrived;
  }
}

const NEVER_CONNECTED: Record<string, string> = {
  ECONNREFUSED: 'the connection was refused',
  ENOENT: 'the socket does not exist',
  ENOTSOCK: 'the path is not a socket',
  ENOTFOUND: 'the host name is unknown',
  EAI_AGAIN: 'the host name could not be looked up',
  EAGAIN: 'it accepts no more connections just now',
  UND_ERR_CONNECT_TIMEOUT: 'connecting timed out',
  CIRCUIT_OPEN: 'several calls in a row have failed, so it is left alone for a moment',
};

interface FailedRequest {
  /** Such as "Coder at https://coder.example.com". */
  backend: string;
  /** The repair when the backend is down. */
  hint: string;
  idempotent: boolean;
}

export function toTransportError(
  cause: unknown,
  { backend, hint, idempotent }: FailedRequest,
): TransportError {
  const reason = systemCode(cause) ?? 'UNKNOWN';
  const named = backend.replace(/^The /, 'the ');
  const unsent = { reason, cause, mayHaveArrived: false };
  if (reason === 'EACCES' || reason === 'EPERM') {
    return new TransportError('forbidden', `This user may not connect to ${named}.`, {
      ...unsent,
      hint: 'Run as a user who may open it, or change its permissions.',
    });
  }
  if (/CERT|SELF_SIGNED|UNABLE_TO_VERIFY|ERR_SSL/.test(reason)) {
    return new TransportError(
      'not_configured',
      `The TLS connection to ${named} was not trusted (${reason}).`,
      {
        ...unsent,
        hint: "Check the address. For a private authority, set QUARTERDECK_CA_FILE to its certificate's PEM file.",
      },
    );
  }
  if (reason === 'UND_ERR_INVALID_ARG') {
    return new TransportError('not_configured', `A request to ${named} could not be formed.`, {
      ...unsent,
      hint: 'Check its address and credentials for line breaks and other stray characters.',
    });
  }
  const explanation = NEVER_CONNECTED[reason];
  if (explanation)
    return new TransportError('unavailable', `Cannot reach ${named}: ${explanation}.`, { ...unsent, hint });

  const timedOut = reason === 'DEADLINE';
  const what = timedOut
    ? `${backend} did not answer in time.`
    : `The connection to ${named} broke (${reason}).`;
  return new TransportError(
    timedOut ? 'timeout' : 'unavailable',
    idempotent ? what : `${what} The change may or may not have been made.`,
    {
      reason,
      cause,
      mayHaveArrived: true,
      retryable: idempotent,
      hint: idempotent ? hint : 'Read the current state before you send the change again.',
    },
  );
}
