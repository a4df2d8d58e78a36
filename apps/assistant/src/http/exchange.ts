import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import type { ErrorReply } from '@quarterdeck/assistant-wire';
import { isAppError } from '@quarterdeck/base';
import { readJsonBody } from '@quarterdeck/http';
import type { Context } from 'hono';
import { Refusal } from '../errors.js';

export interface Env {
  Bindings: HttpBindings;
  Variables: { requestId: string };
}

const HEARTBEAT_MS = 15_000;
/** `accumulated` repeats the whole text, so a client that does not read would fill the memory. */
export const MAX_UNREAD_BYTES = 32 * 1024 * 1024;

export function errorReply({ status, code, message }: Refusal, requestId: string): ErrorReply {
  return {
    error: message,
    status: status === 503 ? 'degraded' : 'error',
    error_code: code,
    request_id: requestId,
  };
}

export async function readJson({ env }: Context<Env>): Promise<unknown> {
  return readJsonBody(env.incoming).catch((error: unknown) => {
    if (!isAppError(error)) throw error;
    const isLarge = error.reason === 'too_large';
    throw new Refusal(isLarge ? 413 : 422, isLarge ? 'TOO_LARGE' : 'INVALID_REQUEST', error.message);
  });
}

/** Aborts when the client goes away. */
export function disconnection({ env: { outgoing } }: Context<Env>): AbortSignal {
  const controller = new AbortController();
  if (outgoing.destroyed) controller.abort();
  outgoing.once('close', () => controller.abort());
  return controller.signal;
}

/** Writes server-sent events straight to the socket, so that no stream in between delays a token. */
export async function streamEvents(
  context: Context<Env>,
  produce: (send: (data: unknown, event?: string) => void) => Promise<void>,
): Promise<Response> {
  const { outgoing } = context.env;
  outgoing.writeHead(200, {
    'content-type': 'text/event-stream',
    'cache-control': 'no-cache',
    'x-accel-buffering': 'no',
  });
  const write = (text: string): void => {
    if (outgoing.writableLength > MAX_UNREAD_BYTES) outgoing.destroy();
    else if (!outgoing.writableEnded) outgoing.write(text);
  };
  // A proxy would end a stream that is silent while a person decides.
  const heartbeat = setInterval(write, HEARTBEAT_MS, ': waiting\n\n');
  try {
    await produce((data, event) =>
      write(`${event ? `event: ${event}\n` : ''}data: ${JSON.stringify(data)}\n\n`),
    );
  } finally {
    clearInterval(heartbeat);
    outgoing.end();
  }
  return RESPONSE_ALREADY_SENT;
}
