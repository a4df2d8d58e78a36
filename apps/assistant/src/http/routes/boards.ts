import { createRoute } from '@hono/zod-openapi';
import type { Status } from '@quarterdeck/assistant-wire';
import { AppError, Deadline, packageInfo } from '@quarterdeck/base';
import { disconnectSignal } from '@quarterdeck/http/server';
import { ErrorSchema } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { Dependencies } from '../dependencies.js';
import {
  type App,
  BODY_ERRORS,
  errorReply,
  GUARD_ERRORS,
  jsonBody,
  jsonReply,
  withCheckedBody,
  withScope,
} from '../routing.js';

/** No retry of a board's call begins later than this. The servers end any call sooner. */
const TOOL_CALL_MS = 70_000;

const ServerStatus = z.object({
  name: z.string(),
  state: z.enum(['connecting', 'connected', 'not_configured', 'unavailable']),
  tools: z.array(z.string()),
  tool_titles: z.record(z.string(), z.string()).optional(),
  tool_arguments: z.record(z.string(), z.array(z.string())).optional(),
  problem: z.object({ message: z.string(), hint: z.string() }).optional(),
});

const getStatus = createRoute({
  method: 'get',
  path: '/api/status',
  summary: 'The model and the attached servers.',
  middleware: [withScope('read')],
  responses: {
    200: jsonReply(
      'The status.',
      z.object({
        version: z.string(),
        time_zone: z.string(),
        max_input_length: z.int(),
        model: z.object({ configured: z.boolean(), name: z.string(), escalation: z.string().nullable() }),
        servers: z.array(ServerStatus),
      }),
    ),
    ...GUARD_ERRORS,
  },
});

const Envelope = z.object({
  success: z.boolean(),
  status: z.enum(['ok', 'warning', 'error']),
  message: z.string(),
  data: z.object({}).optional(),
  error: ErrorSchema.optional(),
});

// The scope that a call needs depends on its tool, so ToolServer checks it.
const callTool = createRoute({
  method: 'post',
  path: '/api/tools/{server}/{tool}',
  summary: 'Calls a tool as the person, with no model and no approval.',
  middleware: [withCheckedBody],
  request: {
    params: z.object({ server: z.string(), tool: z.string() }),
    body: jsonBody(z.record(z.string(), z.unknown())),
  },
  responses: {
    200: jsonReply("The tool's envelope, also when it failed.", Envelope),
    404: errorReply('No such server.'),
    ...GUARD_ERRORS,
    ...BODY_ERRORS,
  },
});

export function addBoardRoutes(app: App, { gemini, servers, chat, timeZone, redactor }: Dependencies): void {
  app.openapi(getStatus, (context) => {
    const status: Status = {
      version: packageInfo().version,
      time_zone: timeZone,
      max_input_length: chat.maxLength,
      model: { configured: gemini.isConfigured, name: gemini.usual, escalation: gemini.stronger ?? null },
      servers: redactor.maskFields(servers.statuses()),
    };
    return context.json(status, 200);
  });
  app.openapi(callTool, async (context) => {
    const { server: name, tool } = context.req.valid('param');
    const signal = disconnectSignal(context.env.outgoing);
    const server = await servers.named(name, signal);
    if (!server)
      throw new AppError('not_found', 'No such server is attached.', {
        hint: 'GET /api/status lists them.',
        reason: 'server_not_found',
      });
    const options = { ...context.var, signal, deadline: Deadline.in(TOOL_CALL_MS) };
    return context.json((await server.call(tool, context.req.valid('json'), options)).envelope, 200);
  });
}
