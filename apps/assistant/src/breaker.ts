import type { BreakerReport } from '@quarterdeck/assistant-wire';
import type { Settings } from '@quarterdeck/base';
import { Breaker } from '@quarterdeck/http';
import { milliseconds, wholeNumber } from './settings.js';

export function breakerFrom(settings: Settings, backend: 'MCP' | 'GEMINI'): Breaker {
  return new Breaker({
    threshold: wholeNumber(settings, `CIRCUIT_BREAKER_${backend}_FAILURE_THRESHOLD`),
    recoveryMs: milliseconds(settings, `CIRCUIT_BREAKER_${backend}_RECOVERY_TIMEOUT`),
    trials: backend === 'MCP' ? 3 : 2,
  });
}

export function reportOf({ state, failures, lastFailure }: Breaker): BreakerReport {
  return { state, failure_count: failures, last_failure: lastFailure?.toISOString() ?? null };
}
