import { createRoute } from '@hono/zod-openapi';
import * as z from 'zod';
import { ruled } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { type App, GUARD_ERRORS } from '../routing.js';

const getMetrics = createRoute({
  method: 'get',
  path: '/metrics',
  summary: 'Metrics for Prometheus.',
  ...ruled('read'),
  responses: {
    200: { description: 'The metrics.', content: { 'text/plain': { schema: z.string() } } },
    ...GUARD_ERRORS,
  },
});

export function addMetricsRoute(app: App, { metrics: { registry } }: Dependencies): void {
  app.openapi(getMetrics, async (context) =>
    context.text(await registry.metrics(), 200, { 'content-type': registry.contentType }),
  );
}
