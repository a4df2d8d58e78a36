import { createRoute } from '@hono/zod-openapi';
import { accessController } from '@quarterdeck/auth';
import { AppError, clip, Deadline, waitAtMost } from '@quarterdeck/base';
import { disconnectSignal } from '@quarterdeck/http/server';
import { ErrorSchema } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { noAnswerFrom } from '../../reads/shared-reads.js';
import { failedReply } from '../../servers/replies.js';
import type { ToolServer } from '../../servers/tool-server.js';
import { ruled } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import {
  type App,
  BODY_ERRORS,
  errorReply,
  FreshQuery,
  GUARD_ERRORS,
  jsonBody,
  jsonReply,
  withCheckedBody,
} from '../routing.js';

/** No retry of a board's call begins later than this. The servers end any call sooner. */
const TOOL_CALL_MS = 70_000;
/** A browser has six connections for all its tabs, so a frozen server must not hold them. */
const SHARED_READ_WAIT_MS = 2500;

const Envelope = z.object({
  success: z.boolean(),
  status: z.enum(['ok', 'warning', 'error']),
  message: z.string(),
  data: z.object({}).optional(),
  error: ErrorSchema.optional(),
});

const toolRequest = {
  params: z.object({ server: z.string(), tool: z.string() }),
  body: jsonBody(z.record(z.string(), z.unknown())),
};
const TOOL_ERRORS = { 404: errorReply('No such server.'), ...GUARD_ERRORS, ...BODY_ERRORS };

// The further scope that a call needs depends on its tool, so ToolServer checks it.
const callTool = createRoute({
  method: 'post',
  path: '/api/tools/{server}/{tool}',
  summary:
    'Calls a tool as the person, with no model and no approval. It needs the scope of its server and tool.',
  ...ruled('*:read'),
  middleware: [withCheckedBody],
  request: toolRequest,
  responses: { 200: jsonReply("The tool's envelope, also when it failed.", Envelope), ...TOOL_ERRORS },
});

const readTool = createRoute({
  method: 'post',
  path: '/api/reads/{server}/{tool}',
  summary: 'Calls a reading tool. For two seconds, one answer serves all callers with equal rights.',
  ...ruled('*:read'),
  middleware: [withCheckedBody],
  request: { ...toolRequest, query: FreshQuery },
  responses: {
    200: jsonReply(
      "The tool's envelope, also when it failed. With `is_pending` the server has yet to answer, and with `is_on_pace` that is usual for it.",
      Envelope.extend({
        age_ms: z.int(),
        refresh_in_ms: z.int(),
        is_pending: z.literal(true).optional(),
        is_on_pace: z.boolean().optional(),
      }),
    ),
    ...TOOL_ERRORS,
  },
});

export function addBoardRoutes(app: App, { servers, reads, logger }: Dependencies): void {
  const serverNamed = async (name: string, signal: AbortSignal): Promise<ToolServer> => {
    const server = await servers.named(name, signal);
    if (server) return server;
    throw new AppError('not_found', 'No such server is attached.', {
      hint: 'GET /api/status lists them.',
      reason: 'server_not_found',
    });
  };
  app.openapi(callTool, async (context) => {
    const { server: name, tool } = context.req.valid('param');
    const { principal } = context.var;
    const { outgoing } = context.env;
    const { controller, release } = accessController(principal, 'call', disconnectSignal(outgoing));
    const { signal } = controller;
    if (signal.aborted) release();
    else outgoing.once('close', release);
    const server = await serverNamed(name, signal);
    const options = { ...context.var, signal, deadline: Deadline.in(TOOL_CALL_MS) };
    const { envelope } = await server.call(tool, context.req.valid('json'), options);
    const missing = envelope.error?.code === 'forbidden' && server.missingScopeFor(tool, principal);
    if (missing) {
      // The call never reached its server, which audits all others.
      const facts = { request_id: options.requestId, caller: principal.name, server: name };
      logger.notice('audit', { ...facts, tool: clip(tool, 200), status: 'error', code: missing.code });
      // An OAuth client can ask for a missing scope, if it hears of that as HTTP 403.
      if (principal.isOAuth) throw missing;
    }
    return context.json(envelope, 200);
  });
  app.openapi(readTool, async (context) => {
    const { server: name, tool } = context.req.valid('param');
    const args = context.req.valid('json');
    const server = await serverNamed(name, disconnectSignal(context.env.outgoing));
    const asker = { principal: context.var.principal, isFresh: context.req.valid('query').fresh === 'true' };
    const reading = reads.get(server, [tool, args], asker, (options) =>
      server.call(tool, args, { ...options, onlyReads: true }),
    );
    await waitAtMost(reading.finished, SHARED_READ_WAIT_MS);
    const { answer, runningMs, refreshInMs: refresh_in_ms } = reading;
    if (answer) {
      const age_ms = Math.max(0, Date.now() - answer.at.getTime());
      return context.json({ ...answer.reply.envelope, age_ms, refresh_in_ms }, 200);
    }
    const { envelope } = failedReply(noAnswerFrom(server, runningMs));
    const pending = { is_pending: true as const, is_on_pace: reading.isOnPace };
    return context.json({ ...envelope, age_ms: 0, refresh_in_ms, ...pending }, 200);
  });
}
