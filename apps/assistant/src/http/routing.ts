import type { HttpBindings } from '@hono/node-server';
import type { OpenAPIHono } from '@hono/zod-openapi';
import { readJsonBody } from '@quarterdeck/http';
import { EventStream } from '@quarterdeck/http/server';
import type { Context, MiddlewareHandler } from 'hono';
import * as z from 'zod';
import type { Caller } from '../chat/request.js';

/** A public route has no principal. */
export interface Env {
  Bindings: HttpBindings;
  Variables: Caller;
}
export type App = OpenAPIHono<Env>;

type JsonContent<Shape> = { content: { 'application/json': { schema: Shape } } };

const ErrorReply = z
  .object({
    error: z.string(),
    status: z.enum(['error', 'degraded']),
    error_code: z.string(),
    request_id: z.string(),
  })
  .meta({ id: 'ErrorReply' });

export const Problem = z.object({ message: z.string(), hint: z.string() });
export const FreshQuery = z.object({
  fresh: z.enum(['true', 'false']).optional().describe('Takes no answer that has already come.'),
});

export function jsonReply<Shape extends z.ZodType>(
  description: string,
  schema: Shape,
): JsonContent<Shape> & { description: string } {
  return { description, content: { 'application/json': { schema } } };
}

export const errorReply = (description: string): ReturnType<typeof jsonReply<typeof ErrorReply>> =>
  jsonReply(description, ErrorReply);

export const PUBLIC_ERRORS = { 403: errorReply('A foreign Host or Origin.') };
export const GUARD_ERRORS = {
  401: errorReply('No valid token.'),
  403: errorReply('A missing scope, or a foreign Host or Origin.'),
};
export const BODY_ERRORS = { 413: errorReply('The body is over 4 MB.'), 422: errorReply('A bad body.') };

/** A route's body. The route must also have `withCheckedBody` among its middleware. */
export function jsonBody<Shape extends z.ZodType>(schema: Shape): JsonContent<Shape> & { required: true } {
  return { required: true, content: { 'application/json': { schema } } };
}

/**
 * Reads the body within the limits on size and nesting, and only then hands it to the route's validator.
 * The body counts as JSON whatever its Content-Type, since `curl -d` sends another.
 */
export const withCheckedBody: MiddlewareHandler<Env> = async ({ req, env }, next) => {
  const body = JSON.stringify(await readJsonBody(env.incoming));
  const headers = new Headers(req.raw.headers);
  headers.set('content-type', 'application/json');
  req.raw = new Request(req.url, { method: req.method, headers, body });
  await next();
};

/** Answers with server-sent events until `produce` has ended. */
export async function respondWithEvents(
  { env }: Context<Env>,
  produce: (stream: EventStream) => Promise<void>,
): Promise<Response> {
  const stream = new EventStream(env.outgoing);
  await produce(stream).finally(() => stream.end());
  return stream.response;
}
