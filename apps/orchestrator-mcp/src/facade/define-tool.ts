import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import type { Outcome, Tool, ToolContext } from '@quarterdeck/mcp-core';
import type * as z from 'zod';
import { coordinatorFor } from './acting.js';
import type { CallKind, Services } from './services.js';
import type { Sessions } from './sessions/sessions.js';

/** What a tool's handler is given. Nothing is connected or started until the handler asks. */
export interface FacadeCall extends ToolContext<Services> {
  /** The coordinator as this caller may use it. */
  coordinator: (signal?: AbortSignal) => Promise<CoordinatorClient>;
  sessions: (signal?: AbortSignal) => Promise<Sessions>;
}

type FacadeTool<Input extends z.ZodObject, Output extends z.ZodObject> = Omit<
  Tool<Services, Input, Output>,
  'handler'
> & {
  /** It starts or resumes a session. */
  startsRun?: true;
  handler(input: z.output<Input>, call: FacadeCall): Promise<Outcome<z.input<Output>>>;
};

/** Runs one call's work on any coordinator, unaware of where that is. */
export function withCoordinator<Data>(
  context: ToolContext<Services>,
  kind: Omit<CallKind, 'signal'>,
  work: (call: FacadeCall) => Promise<Outcome<Data>>,
): Promise<Outcome<Data>> {
  return context.services.source.use(
    (connect) => {
      const coordinator = async (signal = context.signal): Promise<CoordinatorClient> => {
        const client = await coordinatorFor(context, connect, signal);
        return context.traceparent ? client.inTrace(context.traceparent) : client;
      };
      const sessions = async (signal = context.signal): Promise<Sessions> =>
        (await import('./sessions/sessions-on.js')).sessionsOn(
          await coordinator(signal),
          context.services.redactor,
          signal,
        );
      return work({ ...context, coordinator, sessions });
    },
    { ...kind, signal: context.signal },
  );
}

export function defineTool<Input extends z.ZodObject, Output extends z.ZodObject>(
  tool: FacadeTool<Input, Output>,
): Tool<Services, Input, Output> {
  const kind = { isRepeatable: tool.annotations.readOnlyHint, startsRun: tool.startsRun };
  return {
    ...tool,
    handler: (input, context) => withCoordinator(context, kind, (call) => tool.handler(input, call)),
  };
}
