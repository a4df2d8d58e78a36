import { isAppError } from '@quarterdeck/base';
import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { CallRecord } from '../server/audit.js';
import type { Runtime } from '../server/runtime.js';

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

/** The registry with the server's own gauges. They are made anew, so that a label that is gone leaves no sample. */
export async function withGauges<Services>(
  registry: Registry,
  runtime: Runtime<Services>,
  signal: AbortSignal,
): Promise<Registry> {
  const merged = Registry.merge([registry]);
  try {
    const readings = await runtime.definition.gauges?.(await runtime.services(), signal);
    for (const { name, help, samples } of readings ?? []) {
      const labelNames = [...new Set(samples.flatMap(({ labels }) => Object.keys(labels)))];
      const gauge = new Gauge({ name, help, labelNames, registers: [merged] });
      for (const { labels, value } of samples) gauge.set(labels, value);
    }
  } catch (error) {
    // A server with wrong settings still has its counts of calls.
    if (!isAppError(error)) throw error;
  }
  return merged;
}
