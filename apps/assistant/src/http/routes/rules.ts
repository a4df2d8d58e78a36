import { createRoute } from '@hono/zod-openapi';
import type { RulesStatus } from '@quarterdeck/assistant-wire';
import * as z from 'zod';
import { ruled } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { type App, GUARD_ERRORS, jsonReply, Problem } from '../routing.js';

type FiringStatus = RulesStatus['firings'][number]['status'];

const Rule = z.object({
  name: z.string(),
  kinds: z.array(z.string()),
  subject: z.string().optional(),
  action: z.string(),
  limit: z.string(),
  waiting: z.int().describe('How many items wait for its limit, or for an earlier call.'),
});

export const FIRING_STATUSES = {
  running: 'An attempt is under way.',
  retrying:
    "The server or receiver was unavailable. A 410 ends the attempts, and so does a call's cause going away.",
  done: "The message is the tool's, or the webhook's status.",
  warning: 'The call was made, and its message needs reading, as when a merge meets a conflict.',
  failed: 'The message says why.',
  unknown:
    'The connection broke or the assistant was killed during the call, so it may have been made. Only the start of a session is repeated, which is safe.',
  held_back: "The item is the rule's own result.",
} satisfies Record<FiringStatus, string>;

const Firing = z.object({
  id: z.string(),
  rule: z.string(),
  item: z.object({
    server: z.string(),
    id: z.string(),
    kind: z.string(),
    subject: z.string(),
    summary: z.string(),
  }),
  action: z.string(),
  status: z.enum(Object.keys(FIRING_STATUSES) as FiringStatus[]),
  message: z.string(),
  attempts: z.int(),
  session_id: z.string().optional(),
  created_at: z.string(),
  updated_at: z.string(),
});

const getRules = createRoute({
  method: 'get',
  path: '/api/rules',
  summary: 'The rules in force, and their firings of the last 30 days.',
  ...ruled('admin'),
  request: { query: z.object({ limit: z.coerce.number().int().min(0).max(1000).default(50) }) },
  responses: {
    200: jsonReply(
      'Firings come newest first. `problem` says why no rule is in force.',
      z.object({
        file: z.string(),
        problem: Problem.optional(),
        rules: z.array(Rule),
        firings: z.array(Firing),
        total_count: z.int(),
      }),
    ),
    ...GUARD_ERRORS,
  },
});

export function addRulesRoute(app: App, { rules, redactor }: Dependencies): void {
  app.openapi(getRules, async (context) =>
    context.json(redactor.maskFields(await rules.status(context.req.valid('query').limit)), 200),
  );
}
