import { setTimeout as delay } from 'node:timers/promises';
import { Hono, type MiddlewareHandler } from 'hono';
import { applyFaults, tooManyRequests, type Fault } from './faults.js';
import { GENERATIONS } from './generations.js';
import type { Deployment } from './model/deployment.js';
import { Refusal } from './refusal.js';
import { accessRoutes } from './routes/access.js';
import { appProxyRoutes } from './routes/app-proxy.js';
import { buildRoutes } from './routes/builds.js';
import { catalogRoutes } from './routes/catalog.js';
import { chatMessageRoutes } from './routes/chat-messages.js';
import { chatSocketRoutes } from './routes/chat-sockets.js';
import { chatRoutes } from './routes/chats.js';
import { modelRoutes } from './routes/models.js';
import { taskRoutes } from './routes/tasks.js';
import { workspaceRoutes } from './routes/workspaces.js';
import type { Settings } from './settings.js';
import type { Bindings } from './sockets.js';

export interface SeenRequest {
  method: string;
  path: string;
  /** The query string without its `?`, or an empty string. */
  query: string;
  body?: unknown;
  /** Absent until answered, and when the connection was dropped. 101 for an accepted WebSocket. */
  status?: number;
}

const KEPT_REQUESTS = 100_000;

function record(requests: SeenRequest[]): MiddlewareHandler<{ Bindings: Bindings }> {
  return async (c, next) => {
    const { socket } = c.env.incoming;
    const request: SeenRequest = {
      method: c.req.method,
      path: c.req.path,
      query: new URL(c.req.url).search.slice(1),
    };
    if (requests.push(request) > KEPT_REQUESTS) requests.shift();
    if (request.method !== 'GET' && (await c.req.text()))
      request.body = await c.req.json().catch(() => c.req.text());
    await next();
    if (!socket.destroyed) request.status = c.env.upgrade?.serve ? 101 : c.res.status;
  };
}

function limitRate(settings: Settings): MiddlewareHandler {
  const counts = new Map<string, number>();
  let reset = 0;
  return async (c, next) => {
    const now = Math.floor(Date.now() / 1000);
    if (now >= reset) {
      reset = now + 60;
      counts.clear();
    }
    const count = (counts.get(c.req.path) ?? 0) + 1;
    counts.set(c.req.path, count);
    if (count > settings.rateLimit) c.res = tooManyRequests(reset - now);
    else await next();
    c.header('x-ratelimit-limit', String(settings.rateLimit));
    c.header(
      'x-ratelimit-remaining',
      String(c.res.headers.has('retry-after') ? 0 : settings.rateLimit - count),
    );
    c.header(
      'x-ratelimit-reset',
      String(c.res.headers.has('retry-after') ? now + Number(c.res.headers.get('retry-after')) : reset),
    );
  };
}

function authenticate(token: string): MiddlewareHandler {
  return async (c, next) => {
    const given =
      c.req.header('coder-session-token') ?? c.req.header('authorization')?.replace(/^Bearer /i, '');
    if (given === token || c.req.path === '/api/v2/buildinfo') return next();
    if (c.req.path.startsWith('/@'))
      return c.html('See Other', 303, { location: `/login?redirect=${encodeURIComponent(c.req.path)}` });
    throw new Refusal(
      401,
      'You are signed out or your session has expired. Please sign in again to continue.',
      { detail: given ? 'API key is invalid.' : 'No session token was provided.' },
    );
  };
}

export function createApp(
  deployment: Deployment,
  token: string,
  requests: SeenRequest[],
  faults: Fault[],
): Hono<{ Bindings: Bindings }> {
  const { settings, offers } = deployment;
  const app = new Hono<{ Bindings: Bindings }>()
    .use(record(requests), async (c, next) => {
      if (settings.latencyMs > 0) await delay(settings.latencyMs);
      await next();
      c.header('x-coder-build-version', `${offers.version}+simulated`);
    })
    .use(limitRate(settings), applyFaults(faults), authenticate(token))
    .route('/', modelRoutes(deployment))
    .route('/api/v2', accessRoutes(deployment))
    .route('/api/v2', catalogRoutes(deployment))
    .route('/api/v2', workspaceRoutes(deployment))
    .route('/api/v2', buildRoutes(deployment))
    .route('/', appProxyRoutes(deployment));
  for (const prefix of offers.chats)
    app
      .route(`${prefix}/chats`, chatSocketRoutes(deployment))
      .route(`${prefix}/chats`, chatRoutes(deployment))
      .route(`${prefix}/chats`, chatMessageRoutes(deployment));
  for (const prefix of GENERATIONS[settings.generation].tasks)
    app
      .use(`${prefix}/tasks/*`, async (c, next) =>
        deployment.offers.tasks.length > 0 ? next() : c.notFound(),
      )
      .route(`${prefix}/tasks`, taskRoutes(deployment));
  return app
    .notFound((c) => c.json({ message: 'Route not found.' }, 404))
    .onError((error, c) =>
      error instanceof Refusal
        ? c.json({ message: error.message, ...error.explanation }, error.status)
        : c.json({ message: 'Internal error in the simulator.', detail: error.stack }, 500),
    );
}
