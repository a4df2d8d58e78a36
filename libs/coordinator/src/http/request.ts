import type { HttpBindings } from '@hono/node-server';
import { accessController } from '@quarterdeck/auth';
import { isAppError, isRecord } from '@quarterdeck/base';
import { readJsonBody } from '@quarterdeck/http';
import { disconnectSignal } from '@quarterdeck/http/server';
import type { Context, Hono } from 'hono';
import type * as z from 'zod';
import type { Caller } from '../access.js';
import { ROUTE_RULES, type Routes } from './routes.js';
import { malformedBody, validate } from './validation.js';

export interface HttpEnv {
  Bindings: HttpBindings;
  Variables: {
    caller: Caller;
    /** Set if the request gets an audit line: as the route's rule says, unless its handler knows better. */
    audited: { action?: string; id?: string; dry_run?: boolean } | undefined;
  };
}

type RouteName = keyof Routes;
type Input<Name extends RouteName, Part extends string> = Name extends unknown
  ? Routes[Name] extends Record<Part, infer Schema>
    ? z.output<Schema>
    : never
  : never;

/** What a handler is given. Its query and body are checked when it asks for them. */
export interface RouteRequest<Name extends RouteName> {
  c: Context<HttpEnv>;
  caller: Caller;
  /** The `:id` or `:name` in the path. */
  id: string;
  query: () => Input<Name, 'query'>;
  body: () => Promise<Input<Name, 'body'>>;
}

export type AddRoute = <Name extends RouteName>(
  name: Name,
  handler: (request: RouteRequest<Name>) => Response | Promise<Response>,
) => void;

export const routeAdder =
  (app: Hono<HttpEnv>): AddRoute =>
  (name, handler) => {
    const [method = '', path = ''] = name.split(' ');
    const { query, body } = ROUTE_RULES[name]!;
    app.on(method, path, (c) =>
      handler({
        c,
        caller: c.get('caller'),
        id: c.req.param('id') ?? c.req.param('name') ?? '',
        query: () => queryOf(c, query!) as Input<typeof name, 'query'>,
        body: () => bodyOf(c, body!) as Promise<Input<typeof name, 'body'>>,
      }),
    );
  };

function queryOf<T>({ req }: Context<HttpEnv>, schema: z.ZodType<T>): T {
  return validate(
    schema,
    'query',
    Object.fromEntries(Object.entries(req.query()).filter(([, value]) => value !== '')),
  );
}

/** No body counts as an empty object. */
async function bodyOf<T>({ env }: Context<HttpEnv>, schema: z.ZodType<T>): Promise<T> {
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
  const { controller, release } = accessController(c.get('caller'), 'call', disconnectSignal(c.env.outgoing));
  try {
    const result = await wait(controller.signal);
    if (isAppError(controller.signal.reason)) throw controller.signal.reason;
    return result;
  } finally {
    release();
  }
}
