import type { HttpBindings } from '@hono/node-server';
import { watchAccess } from '@quarterdeck/auth';
import { isAppError, isRecord, linkedController } from '@quarterdeck/base';
import { readJsonBody } from '@quarterdeck/http';
import { disconnectSignal } from '@quarterdeck/http/server';
import type { Context } from 'hono';
import * as z from 'zod';
import type { Caller } from '../access.js';
import { malformedBody, validate } from './validation.js';

export interface HttpEnv {
  Bindings: HttpBindings;
  Variables: {
    caller: Caller;
    /** Set if the request gets an audit line: as the route's rule says, unless its handler knows better. */
    audited: { action?: string; id?: string; dry_run?: boolean } | undefined;
  };
}

export const MAX_PAGE = 1000;

export const paging = (defaultLimit: number): { limit: z.ZodType<number>; offset: z.ZodType<number> } => ({
  limit: z.coerce
    .number()
    .int()
    .min(0)
    .default(defaultLimit)
    .transform((limit) => Math.min(limit, MAX_PAGE)),
  offset: z.coerce.number().int().min(0).default(0),
});

export const Switch = z.stringbool().default(false);

export function queryOf<T>({ req }: Context<HttpEnv>, schema: z.ZodType<T>): T {
  return validate(
    schema,
    'query',
    Object.fromEntries(Object.entries(req.query()).filter(([, value]) => value !== '')),
  );
}

/** No body counts as an empty object. */
export async function bodyOf<T>({ env }: Context<HttpEnv>, schema: z.ZodType<T>): Promise<T> {
  const body = await readJsonBody(env.incoming, {}).catch((error: unknown) => {
    if (!isAppError(error, 'invalid_input')) throw error;
    if (error.reason === 'too_deep') throw malformedBody(error.message);
  });
  if (!isRecord(body)) throw malformedBody('The body must be a JSON object');
  return validate(schema, 'body', body);
}

/** Runs a wait that ends when the client leaves. If its token is revoked meanwhile, that is all it is told. */
export async function longPoll<T>(
  c: Context<HttpEnv>,
  wait: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  const { controller, release } = linkedController(disconnectSignal(c.env.outgoing));
  const stopWatching = watchAccess(c.get('caller'), 'call', (reason) => controller.abort(reason));
  try {
    const result = await wait(controller.signal);
    if (isAppError(controller.signal.reason)) throw controller.signal.reason;
    return result;
  } finally {
    stopWatching();
    release();
  }
}
