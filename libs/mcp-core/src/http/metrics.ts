import { Counter, Histogram, type Registry } from 'prom-client';
import type { CallRecord } from '../server/audit.js';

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
  return ({ tool, status, duration_ms }) => {
    calls.inc({ tool, status });
    durations.observe({ tool }, duration_ms / 1000);
  };
}
