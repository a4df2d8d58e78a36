import { createRegistry } from '@quarterdeck/http/server';
import { Counter, Gauge, Histogram } from 'prom-client';

type Outcome = 'succeeded' | 'failed' | 'cancelled';

export class Metrics {
  readonly registry = createRegistry();
  private readonly registers = [this.registry];
  readonly active = new Gauge({
    name: 'assistant_active_turns',
    help: 'Turns under way.',
    registers: this.registers,
  });
  readonly toolCalls = new Counter({
    name: 'assistant_tool_calls_total',
    help: "The model's tool calls by outcome.",
    labelNames: ['tool', 'status'],
    registers: this.registers,
  });
  private readonly turns = new Histogram({
    name: 'assistant_turn_duration_seconds',
    help: 'How long turns took, by outcome.',
    labelNames: ['outcome'],
    buckets: [0.25, 1, 2.5, 5, 10, 30, 120],
    registers: this.registers,
  });
  private readonly counts = { succeeded: 0, failed: 0, cancelled: 0 };

  countTurn(outcome: Outcome, seconds: number): void {
    this.counts[outcome]++;
    this.turns.observe({ outcome }, seconds);
  }

  /** For `/health`. A turn that its person stopped is neither a success nor a failure. */
  summary(): Record<'total_requests' | 'successful_requests' | 'failed_requests' | 'success_rate', number> {
    const { succeeded, failed, cancelled } = this.counts;
    return {
      total_requests: succeeded + failed + cancelled,
      successful_requests: succeeded,
      failed_requests: failed,
      success_rate: failed === 0 ? 100 : Math.round((10_000 * succeeded) / (succeeded + failed)) / 100,
    };
  }
}
