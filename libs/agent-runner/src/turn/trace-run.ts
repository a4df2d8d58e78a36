import type { ClaimedRun } from '@quarterdeck/coordinator-protocol';
import type { Tracer } from '@quarterdeck/tracing';
import type { FinalReport } from '../coordinator/reporter.js';

/** Does a run's work in a span that follows OpenTelemetry's conventions for agents. */
export function traceRun(
  tracer: Tracer,
  { run_id, session_id, agent_name, traceparent }: ClaimedRun,
  work: (traceparent: string | undefined) => Promise<FinalReport>,
): Promise<FinalReport> {
  const attributes = {
    'gen_ai.operation.name': 'invoke_agent',
    'gen_ai.agent.name': agent_name ?? undefined,
    'gen_ai.conversation.id': session_id,
    'quarterdeck.run.id': run_id,
  };
  const name = agent_name ? `invoke_agent ${agent_name}` : 'invoke_agent';
  return tracer.trace({ name, kind: 'consumer', parent: traceparent, attributes }, work, ({ status }) =>
    status === 'failed' ? 'run_failed' : undefined,
  );
}
