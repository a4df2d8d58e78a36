import { createRoute } from '@hono/zod-openapi';
import type { Status } from '@quarterdeck/assistant-wire';
import { packageInfo } from '@quarterdeck/base';
import * as z from 'zod';
import { ruled } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { type App, GUARD_ERRORS, jsonReply, Problem } from '../routing.js';

const ServerStatus = z.object({
  name: z.string(),
  state: z.enum(['connecting', 'connected', 'not_configured', 'unavailable', 'admins_only']),
  tools: z.array(z.string()),
  tool_titles: z.record(z.string(), z.string()).optional(),
  tool_arguments: z.record(z.string(), z.array(z.string())).optional(),
  problem: Problem.optional(),
});

const getStatus = createRoute({
  method: 'get',
  path: '/api/status',
  summary: 'The caller, the model, and the servers and tools that the caller may use.',
  ...ruled('*:read'),
  responses: {
    200: jsonReply(
      'The status.',
      z.object({
        version: z.string(),
        time_zone: z.string(),
        max_input_length: z.int(),
        is_demo: z.boolean().optional(),
        model: z.object({ configured: z.boolean(), name: z.string(), escalation: z.string().nullable() }),
        user: z.object({
          name: z.string(),
          owner: z.string(),
          scopes: z.array(z.string()),
          can_chat: z.boolean(),
        }),
        servers: z.array(ServerStatus),
      }),
    ),
    ...GUARD_ERRORS,
  },
});

export function addStatusRoute(
  app: App,
  { gemini, servers, chat, guard, timeZone, redactor }: Dependencies,
): void {
  app.openapi(getStatus, (context) => {
    const { principal } = context.var;
    const { name, owner, scopes } = principal;
    const status: Status = {
      version: packageInfo().version,
      time_zone: timeZone,
      max_input_length: chat.maxLength,
      ...(servers.areDemo && { is_demo: true }),
      model: { configured: gemini.isConfigured, name: gemini.usual, escalation: gemini.stronger ?? null },
      user: { name, owner, scopes: [...scopes], can_chat: guard.allows(principal, '*:write') },
      servers: redactor.maskFields(servers.statuses(principal)),
    };
    return context.json(status, 200);
  });
}
