import { createRoute } from '@hono/zod-openapi';
import { AttentionItem } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { ruled } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { type App, FreshQuery, GUARD_ERRORS, jsonReply, Problem } from '../routing.js';

const Source = z.object({
  server: z.string(),
  state: z.enum(['ok', 'partial', 'connecting', 'unavailable']),
  count: z.int(),
  read_at: z.string().nullable(),
  problem: Problem.optional(),
});

const getInbox = createRoute({
  method: 'get',
  path: '/api/inbox',
  summary: 'What needs a person, on the servers that the caller may use.',
  ...ruled('*:read'),
  request: {
    query: FreshQuery.extend({
      limit: z.coerce.number().int().min(0).max(20_000).default(200),
      per_kind: z.coerce.number().int().min(1).optional().describe('At most so many items of one kind.'),
    }),
  },
  responses: {
    200: jsonReply(
      'The items, most urgent first. A server that is `unavailable` keeps those of its last answer.',
      z.object({
        items: z.array(AttentionItem.extend({ server: z.string() })),
        total_count: z.int(),
        sources: z.array(Source),
        refresh_in_ms: z.int(),
      }),
    ),
    ...GUARD_ERRORS,
  },
});

export function addInboxRoute(app: App, { inbox, redactor }: Dependencies): void {
  app.openapi(getInbox, async (context) => {
    const { fresh, limit, per_kind } = context.req.valid('query');
    const read = await inbox.read(
      { principal: context.var.principal, isFresh: fresh === 'true' },
      limit,
      per_kind,
    );
    return context.json({ ...read, sources: redactor.maskFields(read.sources) }, 200);
  });
}
