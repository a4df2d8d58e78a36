import type { AppError } from '@quarterdeck/base';
import type { Tracer } from '@quarterdeck/tracing';
import type { TurnRequest } from './request.js';

/** Runs a turn in a span that follows OpenTelemetry's conventions for agents. `run` gives its failure. */
export async function traceTurn(
  tracer: Tracer,
  request: TurnRequest,
  run: (traced: TurnRequest) => Promise<AppError | undefined>,
): Promise<void> {
  const attributes = {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': 'assistant',
    'gen_ai.conversation.id': request.threadId,
    'gen_ai.request.model': request.model,
    'enduser.id': request.principal.name,
    'quarterdeck.request.id': request.requestId,
  };
  await tracer.trace(
    { name: 'invoke_agent assistant', kind: 'server', parent: request.traceparent, attributes },
    (traceparent) => run({ ...request, traceparent }),
    (failure) => failure?.code,
  );
}
