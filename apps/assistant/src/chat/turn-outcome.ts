import type { AppError } from '@quarterdeck/base';
import type { ChatDependencies } from './dependencies.js';
import { toErrorEvent } from './error-event.js';
import type { TurnScope } from './turn-scope.js';

interface TurnOutcome {
  failure?: AppError;
  /** Its person stopped it, which is no failure. */
  isStopped: boolean;
  durationMs: number;
}

/** Tells the metrics, the log and the turn's stream how it ended. */
export function announceOutcome(
  { metrics, logger, redactor }: ChatDependencies,
  { request, transcript, emit }: TurnScope,
  { failure, isStopped, durationMs }: TurnOutcome,
): void {
  const { text, toolsCalled } = transcript;
  const { threadId: thread_id, requestId: request_id, model, principal } = request;
  const error = failure && toErrorEvent(failure, redactor);
  const outcome = error ? 'failed' : isStopped ? 'cancelled' : 'succeeded';
  const duration_ms = Math.round(durationMs);
  metrics.countTurn(outcome, duration_ms / 1000);
  const { error_type } = error ?? {};
  logger.info('turn', {
    request_id,
    caller: principal.name,
    thread_id,
    model,
    outcome,
    error_type,
    duration_ms,
  });
  if (error) emit({ event: 'error', data: error });
  const done = { final_output: text, tools_called: [...toolsCalled], success: outcome === 'succeeded' };
  emit({ event: 'done', data: { ...done, thread_id, request_id, model } });
}
