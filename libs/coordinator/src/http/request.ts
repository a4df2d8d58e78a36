import type { HttpBindings } from '@hono/node-server';
import { AppError, isAppError, isRecord } from '@quarterdeck/base';
import { readJsonBody } from '@quarterdeck/http';
import type { Context } from 'hono';
import * as z from 'zod';
import { type Caller, isOperator } from '../access.js';
import { malformedBody, validate } from './validation.js';

export interface HttpEnv {
  Bindings: HttpBindings;
  Variables: { caller: Caller };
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

export function requireOperator(context: Context<HttpEnv>): void {
  if (isOperator(context.get('caller'))) return;
  throw new AppError('forbidden', 'A run token cannot use this route.', {
    hint: "Use the coordinator's own token.",
    reason: 'operator_only',
  });
}
