import { randomUUID } from 'node:crypto';
import type { HttpBindings } from '@hono/node-server';
import { createMcpHandler } from '@modelcontextprotocol/server';
import type { Context } from 'hono';
import { ToolError } from '../errors.js';
import { isRecord, parseJson } from '../json.js';
import { createProtocolServer } from '../server/protocol.js';
import type { Runtime } from '../server/runtime.js';
import type { Subscriber } from '../server/subscriptions.js';
import type { Refuse } from './guards.js';
import { readBody } from './listen.js';
import { NotificationStreams } from './notification-streams.js';

const SESSION_HEADER = 'mcp-session-id';

export const refuseAsRpc: Refuse = (status, message) =>
  Response.json(
    { jsonrpc: '2.0', id: null, error: { code: status === 400 ? -32700 : -32000, message } },
    { status },
  );

export interface McpRoute {
  handle: (context: Context<{ Bindings: HttpBindings }>) => Promise<Response>;
  close: () => Promise<void>;
}

/**
 * Streamable HTTP with no state between requests. Clients from before 2026-07-28 cancel with a second
 * request, so they are handed a session id, which tells their request ids and subscriptions apart.
 */
export function createMcpRoute<Services>(runtime: Runtime<Services>): McpRoute {
  const streams = new NotificationStreams(runtime.subscriptions);
  const subscriberOf = (request?: Request): Subscriber => {
    const session = request?.headers.get(SESSION_HEADER);
    if (session) return streams.subscriberOf(session);
    throw new ToolError('invalid_input', 'A subscription belongs to a session.', {
      hint: 'Send the Mcp-Session-Id that initialize gave.',
    });
  };
  const handler = createMcpHandler(
    ({ requestInfo }) => createProtocolServer(runtime, () => subscriberOf(requestInfo), requestInfo),
    {
      onerror: (error) => runtime.context.logger.debug('request refused', { reason: error.message }),
    },
  );
  const notify = (uri: string): void => handler.notify.resourceUpdated(uri);
  const running = new Map<string, AbortController>();

  const handle: McpRoute['handle'] = async ({ req, env: { incoming, outgoing } }) => {
    let body: unknown;
    if (req.method === 'POST') {
      const text = await readBody(incoming);
      if (text === undefined) return refuseAsRpc(413, 'The message is over 4 MB. Send less at a time.');
      if ((body = parseJson(text)) === undefined) return refuseAsRpc(400, 'The body is not JSON.');
    }
    const { id, method, params } = isRecord(body) ? body : {};
    const session = req.header(SESSION_HEADER);
    if (req.method === 'GET' && session && runtime.definition.resources)
      return streams.open(session, outgoing);
    // The SDK answers this itself, and does not say what was asked for.
    if (method === 'subscriptions/listen' && !outgoing.destroyed)
      outgoing.once('close', runtime.subscriptions.listen(params, notify));
    const keyOf = (requestId: unknown): string => JSON.stringify([session, requestId]);
    if (method === 'notifications/cancelled' && isRecord(params))
      running.get(keyOf(params.requestId))?.abort();

    const controller = new AbortController();
    if (session && method === 'tools/call') running.set(keyOf(id), controller);
    outgoing.once('close', () => {
      if (running.get(keyOf(id)) === controller) running.delete(keyOf(id));
      if (!outgoing.writableFinished) controller.abort();
    });
    const request = new Request(req.url, { method: req.method, headers: req.raw.headers });
    // A signal passed to the constructor is followed only weakly, and costs more than the rest of the request.
    Object.defineProperty(request, 'signal', { value: controller.signal });
    const response = await handler.fetch(request, { parsedBody: body });
    if (method === 'initialize' && response.ok) response.headers.set(SESSION_HEADER, randomUUID());
    return response;
  };
  return { handle, close: handler.close };
}
