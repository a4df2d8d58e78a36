import { randomUUID } from 'node:crypto';
import type { Status } from '@quarterdeck/assistant-wire';
import { Deadline, isAppError, packageInfo } from '@quarterdeck/base';
import { bearerToken } from '@quarterdeck/http';
import { metricsResponse } from '@quarterdeck/http/server';
import { type Context, Hono, type MiddlewareHandler } from 'hono';
import type { Parts } from '../assistant.js';
import { reportOf } from '../breaker.js';
import { ApprovalBody, parseBody, RequestId } from '../chat/request.js';
import { Refusal } from '../errors.js';
import { answerChatKit } from './chatkit.js';
import { disconnection, type Env, errorReply, readJson, streamEvents } from './exchange.js';
import { docsPage, openApi, SignIn, ThreadQuery, ToolArguments } from './openapi.js';
import { servePage } from './page.js';

/** For the page's own calls; the servers end any call sooner. */
const TOOL_CALL_MS = 70_000;

/** Headers go on Node's response, so that a stream has them too. */
function frontDoor({ door }: Parts): MiddlewareHandler<Env> {
  return async (context, next) => {
    const { req, env } = context;
    const origin = req.header('origin');
    context.set('requestId', RequestId.safeParse(req.header('x-request-id')).data ?? randomUUID());
    env.outgoing
      .setHeader('x-request-id', context.var.requestId)
      .setHeader('x-content-type-options', 'nosniff')
      .setHeader('vary', 'origin');
    door.checkPlace({ host: req.header('host'), origin });
    if (origin === undefined || !door.corsOrigins.includes(origin)) return next();
    env.outgoing
      .setHeader('access-control-allow-origin', origin)
      .setHeader('access-control-expose-headers', 'x-request-id');
    if (req.method !== 'OPTIONS') return next();
    return context.body(null, 204, {
      'access-control-allow-methods': 'GET, POST, DELETE',
      'access-control-allow-headers': 'authorization, content-type, x-request-id',
      'access-control-max-age': '600',
    });
  };
}

function health({ gemini, servers, metrics }: Parts, context: Context<Env>, startedAt: number): Response {
  const circuit_breakers = {
    mcp_server: reportOf(servers.todo.breaker),
    gemini_api: reportOf(gemini.breaker),
  };
  const open = Object.values(circuit_breakers).filter(({ state }) => state === 'open').length;
  const status = (['healthy', 'degraded', 'unhealthy'] as const)[open];
  const times = {
    timestamp: new Date().toISOString(),
    uptime_seconds: Math.floor((Date.now() - startedAt) / 1000),
  };
  return context.json(
    { status, ...times, circuit_breakers, metrics: metrics.summary() },
    status === 'unhealthy' ? 503 : 200,
  );
}

function statusOf({ gemini, servers, chat, timeZone, redactor }: Parts): Status {
  return {
    version: packageInfo().version,
    time_zone: timeZone,
    max_input_length: chat.maxLength,
    model: { configured: gemini.isConfigured, name: gemini.usual, escalation: gemini.stronger ?? null },
    servers: redactor.maskFields(servers.statuses()),
  };
}

function toRefusal(error: unknown, { logger, redactor }: Parts, request_id: string): Refusal {
  if (error instanceof Refusal) return error;
  if (isAppError(error))
    return new Refusal(503, 'SERVICE_UNAVAILABLE', redactor.mask(`${error.message} ${error.hint}`));
  logger.error('request failed', { request_id, error });
  return new Refusal(500, 'INTERNAL', "The request failed. See the assistant's log.");
}

export function createApp(parts: Parts): Hono<Env> {
  const { door, chat, approvals, threads, servers, metrics } = parts;
  const startedAt = Date.now();
  return new Hono<Env>({ strict: false })
    .use(frontDoor(parts))
    .get('/health', (context) => health(parts, context, startedAt))
    .get('/openapi.json', (context) => context.json(openApi()))
    .get('/docs', (context) =>
      context.req.header('accept')?.startsWith('application/json')
        ? context.json(openApi())
        : context.html(docsPage()),
    )
    .on('GET', ['/', '/assets/:file'], servePage)
    .post('/auth/session', async (context) =>
      context.json({ token: door.signIn(parseBody(SignIn, await readJson(context)).code) }),
    )
    .use((context, next) => door.checkToken(bearerToken(context.req.header('authorization'))).then(next))
    .post('/chat/stream', async (context) => {
      const turn = await chat.admit(await readJson(context), context.var.requestId, disconnection(context));
      context.env.outgoing.setHeader('x-request-id', turn.request.requestId);
      return streamEvents(context, (send) => turn.run(({ event, data }) => send(data, event)));
    })
    .post('/chat/approvals/:id', async (context) => {
      const { approved } = parseBody(ApprovalBody, await readJson(context));
      approvals.answer(context.req.param('id'), approved);
      return context.json({ approved });
    })
    .post('/chatkit', (context) => answerChatKit(parts, context))
    .get('/threads', async (context) =>
      context.json(await threads.list(parseBody(ThreadQuery, context.req.query()))),
    )
    .get('/threads/:id', async (context) => context.json(await threads.get(context.req.param('id'))))
    .delete('/threads/:id', async (context) => {
      await chat.stop(context.req.param('id'));
      await threads.delete(context.req.param('id'));
      return context.body(null, 204);
    })
    .get('/api/status', (context) => context.json(statusOf(parts)))
    .post('/api/tools/:server/:tool', async (context) => {
      const args = parseBody(ToolArguments, await readJson(context));
      const signal = disconnection(context);
      const server = await servers.named(context.req.param('server'), signal);
      if (!server)
        throw new Refusal(404, 'SERVER_NOT_FOUND', 'No such server is attached. GET /api/status lists them.');
      const options = { signal, deadline: Deadline.in(TOOL_CALL_MS), requestId: context.var.requestId };
      return context.json((await server.call(context.req.param('tool'), args, options)).envelope);
    })
    .get('/metrics', () => metricsResponse(metrics.registry))
    .notFound((context) =>
      context.json(
        errorReply(
          new Refusal(404, 'NOT_FOUND', 'There is no such route. See /docs.'),
          context.var.requestId,
        ),
        404,
      ),
    )
    .onError((error, context) => {
      if (context.env.outgoing.destroyed) return context.body(null);
      const refusal = toRefusal(error, parts, context.var.requestId);
      if (refusal.status === 401) context.header('www-authenticate', 'Bearer');
      if (refusal.status === 503) context.header('retry-after', '1');
      parts.logger.debug('refused', { request_id: context.var.requestId, code: refusal.code });
      return context.json(errorReply(refusal, context.var.requestId), refusal.status);
    });
}
