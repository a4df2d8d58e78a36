import { STATUS_CODES } from 'node:http';
import type { MiddlewareHandler } from 'hono';
import type { Bindings } from './sockets.js';

type Effect =
  | { kind: 'rate-limit'; retryAfterSeconds?: number }
  | { kind: 'unavailable' }
  | { kind: 'status'; status: number; message?: string }
  /** A proxy's error page. */
  | { kind: 'html'; status?: number }
  /** The connection ends unanswered, before or after the request takes effect. */
  | { kind: 'drop-before' }
  | { kind: 'drop-after' }
  | { kind: 'unknown-enum'; fields?: string[] }
  | { kind: 'missing-fields'; fields: string[] };

export type Fault = Effect & {
  method?: string;
  /** A part of the path, or a pattern for it. */
  path?: string | RegExp;
  /** How many matching requests it hits: 1 unless given; `Infinity` for all. */
  times?: number;
};

export const UNKNOWN_ENUM = 'not_yet_invented';

export function errorPage(status: number): Response {
  const page = `<!doctype html>\n<html lang="en"><body><h1>${status} ${STATUS_CODES[status]}</h1></body></html>`;
  return new Response(page, { status, headers: { 'content-type': 'text/html; charset=utf-8' } });
}

export function tooManyRequests(seconds: number): Response {
  return Response.json(
    { message: "You've been rate limited for sending too many requests." },
    { status: 429, headers: { 'retry-after': String(seconds) } },
  );
}

function take(faults: Fault[], method: string, path: string): Fault | undefined {
  const fault = faults.find(
    (fault) =>
      (fault.times ?? 1) > 0 &&
      (fault.method ?? method).toUpperCase() === method &&
      (fault.path instanceof RegExp ? path.search(fault.path) >= 0 : path.includes(fault.path ?? '')),
  );
  if (fault) fault.times = (fault.times ?? 1) - 1;
  return fault;
}

async function rewrite(
  response: Response,
  replace: (key: string, value: unknown) => unknown,
): Promise<Response> {
  if (!response.ok || !response.headers.get('content-type')?.includes('json')) return response;
  return Response.json(JSON.parse(await response.text(), replace), { status: response.status });
}

export function applyFaults(faults: Fault[]): MiddlewareHandler<{ Bindings: Bindings }> {
  return async (c, next) => {
    const fault = take(faults, c.req.method, c.req.path);
    switch (fault?.kind) {
      case 'rate-limit':
        return tooManyRequests(fault.retryAfterSeconds ?? 0);
      case 'unavailable':
        return c.json({ message: 'Service unavailable.' }, 503);
      case 'status':
        return Response.json(
          { message: fault.message ?? STATUS_CODES[fault.status] },
          { status: fault.status },
        );
      case 'html':
        return errorPage(fault.status ?? 502);
      case 'drop-before':
      case 'drop-after':
        if (fault.kind === 'drop-after') await next();
        c.env.incoming.socket.destroy();
        return c.body(null);
      case 'unknown-enum': {
        const { fields = ['status', 'state', 'lifecycle_state'] } = fault;
        await next();
        c.res = await rewrite(c.res, (key, value) =>
          fields.includes(key) && typeof value === 'string' ? UNKNOWN_ENUM : value,
        );
        return;
      }
      case 'missing-fields':
        await next();
        c.res = await rewrite(c.res, (key, value) => (fault.fields.includes(key) ? undefined : value));
        return;
      case undefined:
        return next();
    }
  };
}
