import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { CallRecord } from '../server/runtime.js';

/** A registry that starts with the process's memory. It runs no timer. */
export function createRegistry(): Registry {
  const registry = new Registry();
  new Gauge({
    name: 'process_resident_memory_bytes',
    help: 'Resident memory.',
    registers: [registry],
    collect() {
      this.set(process.memoryUsage.rss());
    },
  });
  return registry;
}

export async function metricsResponse(registry: Registry): Promise<Response> {
  return new Response(await registry.metrics(), { headers: { 'content-type': registry.contentType } });
}

export function toolMetrics(registry: Registry): (record: CallRecord) => void {
  const calls = new Counter({
    name: 'mcp_tool_calls_total',
    help: 'Tool calls by outcome.',
    labelNames: ['tool', 'status'],
    registers: [registry],
  });
  const durations = new Histogram({
    name: 'mcp_tool_duration_seconds',
    help: 'How long tool calls took.',
    labelNames: ['tool'],
    buckets: [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 45],
    registers: [registry],
  });
  return ({ tool, status, seconds }) => {
    calls.inc({ tool, status });
    durations.observe({ tool }, seconds);
  };
}
