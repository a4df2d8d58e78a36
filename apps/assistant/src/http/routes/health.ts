import { createRoute } from '@hono/zod-openapi';
import { messageOf } from '@quarterdeck/base';
import type { Breaker } from '@quarterdeck/http';
import * as z from 'zod';
import { ruled } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { type App, jsonReply, PUBLIC_ERRORS } from '../routing.js';

const BreakerReport = z.object({
  state: z.enum(['closed', 'open', 'half_open']),
  failure_count: z.int(),
  last_failure: z.string().nullable(),
});

const Health = z.object({
  status: z.enum(['healthy', 'degraded', 'unhealthy']),
  timestamp: z.string(),
  uptime_seconds: z.int(),
  circuit_breakers: z.object({ mcp_server: BreakerReport, gemini_api: BreakerReport }),
  database: z.enum(['ok', 'unavailable']).describe('Whether the store of threads answers.'),
  metrics: z.object({
    total_requests: z.int(),
    successful_requests: z.int(),
    failed_requests: z.int(),
    success_rate: z.number(),
  }),
});

const getHealth = createRoute({
  method: 'get',
  path: '/health',
  summary: 'The circuit breakers, the database, and counts of turns.',
  ...ruled('public'),
  responses: {
    200: jsonReply("Healthy, or degraded: the model's or the todo server's breaker is open.", Health),
    ...PUBLIC_ERRORS,
    503: jsonReply('Unhealthy: both breakers are open, or the database does not answer.', Health),
  },
});

function reportOf({ state, failures, lastFailure }: Breaker): z.output<typeof BreakerReport> {
  return { state, failure_count: failures, last_failure: lastFailure?.toISOString() ?? null };
}

export function addHealthRoute(
  app: App,
  { gemini, servers, database: store, metrics, logger }: Dependencies,
): void {
  const started = performance.now();
  app.openapi(getHealth, async (context) => {
    // The route is public, so the cause, which names the database's address, goes to the log alone.
    const database = await store.ping().then(
      () => 'ok' as const,
      (error: unknown) => {
        logger.warn('database unavailable', { reason: messageOf(error) });
        return 'unavailable' as const;
      },
    );
    const circuit_breakers = {
      mcp_server: reportOf(servers.todo.connection.breaker),
      gemini_api: reportOf(gemini.breaker),
    };
    const open = Object.values(circuit_breakers).filter(({ state }) => state === 'open').length;
    const isUnhealthy = open === 2 || database !== 'ok';
    const health: z.output<typeof Health> = {
      status: isUnhealthy ? 'unhealthy' : open > 0 ? 'degraded' : 'healthy',
      timestamp: new Date().toISOString(),
      uptime_seconds: Math.floor((performance.now() - started) / 1000),
      circuit_breakers,
      database,
      metrics: metrics.summary(),
    };
    return isUnhealthy ? context.json(health, 503) : context.json(health, 200);
  });
}
