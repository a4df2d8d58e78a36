import type { ErrorEvent, ErrorType } from '@quarterdeck/assistant-wire';
import type { ContentfulStatusCode } from 'hono/utils/http-status';

/** Ends a turn, as an `error` event inside its stream. */
export class TurnError extends Error {
  constructor(
    readonly type: ErrorType,
    message: string,
    readonly recoverable: boolean,
  ) {
    super(message);
  }

  toEvent(): ErrorEvent {
    return { error_type: this.type, message: this.message, recoverable: this.recoverable };
  }
}

/** Turns a request away before any stream. */
export class Refusal extends Error {
  constructor(
    readonly status: ContentfulStatusCode,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}
