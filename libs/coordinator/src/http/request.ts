import type { HttpBindings } from '@hono/node-server';
import { isAppError, isRecord } from '@quarterdeck/base';
import { readJsonBody } from '@quarterdeck/http';
import type { Context } from 'hono';
import * as z from 'zod';
import type { Actor } from '../access.js';
import { HttpRefusal } from '../refusal.js';

export interface HttpEnv {
  Bindings: HttpBindings;
  Variables: { actor: Actor };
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

function parse<T>(schema: z.ZodType<T>, place: 'body' | 'query', input: unknown): T {
  const parsed = schema.safeParse(input, { reportInput: true });
  if (parsed.success) return parsed.data;
  const detail = parsed.error.issues.slice(0, 20).map((issue) => {
    const loc = [place, ...issue.path];
    if (issue.input === undefined) return { type: 'missing', loc, msg: 'Field required', input };
    if (issue.code !== 'invalid_value')
      return { type: issue.code, loc, msg: issue.message, input: issue.input };
    const expected = issue.values.map((value) => `'${String(value)}'`).join(', ');
    return {
      type: 'enum',
      loc,
      msg: `Input should be one of ${expected}`,
      input: issue.input,
      ctx: { expected },
    };
  });
  throw new HttpRefusal(422, detail);
}

export function queryOf<T>({ req }: Context<HttpEnv>, schema: z.ZodType<T>): T {
  return parse(
    schema,
    'query',
    Object.fromEntries(Object.entries(req.query()).filter(([, value]) => value !== '')),
  );
}

/** No body counts as an empty object. */
export async function bodyOf<T>({ env }: Context<HttpEnv>, schema: z.ZodType<T>): Promise<T> {
  const body = await readJsonBody(env.incoming, {}).catch((error: unknown) => {
    if (!isAppError(error)) throw error;
    if (error.reason === 'too_large') throw new HttpRefusal(413, 'The request is larger than 4 MB.');
  });
  if (!isRecord(body)) {
    throw new HttpRefusal(422, [
      { type: 'json_invalid', loc: ['body'], msg: 'The body must be a JSON object', input: {} },
    ]);
  }
  return parse(schema, 'body', body);
}

/** Aborts when the client hangs up. */
export function hangUpSignal({ env: { outgoing } }: Context<HttpEnv>): AbortSignal {
  const controller = new AbortController();
  if (outgoing.destroyed) controller.abort();
  else outgoing.once('close', () => outgoing.writableFinished || controller.abort());
  return controller.signal;
}

export function requireOperator(context: Context<HttpEnv>): void {
  if (!context.get('actor')) return;
  throw new HttpRefusal(403, {
    error: 'forbidden',
    message: 'A run token cannot use this route.',
    hint: "Use the coordinator's own token.",
  });
}
