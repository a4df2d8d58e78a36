import { randomUUID } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import { createMcpHandler, type McpHttpHandler, ProtocolErrorCode } from '@modelcontextprotocol/server';
import { type Principal, watchAccess } from '@quarterdeck/auth';
import { AppError, isRecord } from '@quarterdeck/base';
import { readJsonBody } from '@quarterdeck/http';
import type { Context } from 'hono';
import { principalOf } from '../protocol/caller.js';
import { createProtocolServer } from '../protocol/server.js';
import type { Runtime } from '../server/runtime.js';
import type { Subscriber } from '../server/subscriptions.js';
import { ListenStreams } from './listen-streams.js';
import { NotificationStreams } from './notification-streams.js';
import { demandScope } from './scope-challenge.js';

const SESSION_HEADER = 'mcp-session-id';

interface McpRoute {
  handle: (context: Context<{ Bindings: HttpBindings }>, principal: Principal) => Promise<Response>;
  close: () => Promise<void>;
}

/** The SDK's own refusals have a null id and the code -32000. The 2026-07-28 revision allows neither. */
async function inCurrentSchema(refusal: Response): Promise<Response> {
  if (!refusal.headers.get('content-type')?.includes('application/json')) return refusal;
  const { id, error } = (await refusal.json()) as { id?: unknown; error: { code: number } };
  const code = error.code === -32000 ? ProtocolErrorCode.InvalidRequest : error.code;
  return Response.json({ jsonrpc: '2.0', id: id ?? undefined, error: { ...error, code } }, refusal);
}

/**
 * Streamable HTTP with no state between requests. Clients from before 2026-07-28 cancel with a second
 * request, so they are handed a session id, which tells their request ids and subscriptions apart.
 */
export function createMcpRoute<Services>(runtime: Runtime<Services>): McpRoute {
  const streams = new NotificationStreams(runtime.subscriptions);
  const subscriberOf = (principal: Principal, request?: Request): Subscriber => {
    const session = request?.headers.get(SESSION_HEADER);
    if (session) return streams.subscriberOf(session, principal);
    throw new AppError('invalid_input', 'A subscription belongs to a session.', {
      hint: 'Send the Mcp-Session-Id that initialize gave.',
    });
  };
  const newHandler = (): McpHttpHandler =>
    createMcpHandler(
      ({ authInfo, requestInfo }) => {
        const principal = authInfo?.extra?.principal as Principal;
        return createProtocolServer(
          runtime,
          principal,
          () => subscriberOf(principal, requestInfo),
          requestInfo,
        );
      },
      { onerror: (error) => runtime.context.logger.debug('request refused', { reason: error.message }) },
    );
  const shared = newHandler();
  const listeners = new ListenStreams(runtime.subscriptions, newHandler);
  const running = new Map<string, AbortController>();

  const handle: McpRoute['handle'] = async ({ req, env: { incoming, outgoing } }, principal) => {
    const body = req.method === 'POST' ? await readJsonBody(incoming) : undefined;
    const { id, method, params } = isRecord(body) ? body : {};
    const session = req.header(SESSION_HEADER);
    if (principal.isOAuth) await demandScope(runtime, principal, method, params);
    const isListening = method === 'subscriptions/listen' && !outgoing.destroyed;
    // The client learns the reason when it connects again.
    if (isListening || req.method === 'GET')
      outgoing.once(
        'close',
        watchAccess(principal, 'stream', () => outgoing.destroy()),
      );
    if (req.method === 'GET' && session && runtime.definition.resources)
      return streams.open(session, principal, outgoing);
    const handler = isListening
      ? listeners.open(params, principalOf(principal, isRecord(params) && params._meta), outgoing)
      : shared;
    const keyOf = (requestId: unknown): string => JSON.stringify([principal.name, session, requestId]);
    if (method === 'notifications/cancelled' && isRecord(params))
      running.get(keyOf(params.requestId))?.abort();

    const controller = new AbortController();
    const key = keyOf(id);
    if (session && method === 'tools/call') running.set(key, controller);
    outgoing.once('close', () => {
      if (running.get(key) === controller) running.delete(key);
      if (!outgoing.writableFinished) controller.abort();
    });
    const request = new Request(req.url, { method: req.method, headers: req.raw.headers });
    // A signal passed to the constructor is followed only weakly, and costs more than the rest of the request.
    Object.defineProperty(request, 'signal', { value: controller.signal });
    const authInfo = {
      token: '',
      clientId: principal.name,
      scopes: [...principal.scopes],
      extra: { principal },
    };
    const response = await handler.fetch(request, { parsedBody: body, authInfo });
    if (!response.ok) return inCurrentSchema(response);
    if (method === 'initialize') response.headers.set(SESSION_HEADER, randomUUID());
    return response;
  };
  return { handle, close: async () => void (await Promise.all([shared.close(), listeners.close()])) };
}
