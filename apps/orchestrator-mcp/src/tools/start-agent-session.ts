import { type CoordinatorClient, newId } from '@quarterdeck/coordinator-client';
import { changes, ToolError, unknownName } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { callerOf } from '../caller.js';
import { defineTool } from '../services.js';
import { Answer } from '../sessions/answer.js';
import { delegate, requestFor, TurnInput } from '../sessions/delegation.js';

export const startAgentSession = defineTool({
  name: 'start_agent_session',
  title: 'Start an agent session',
  description:
    "Give a new agent a prompt, or parameters that fit its blueprint's schema. Mode sync waits for the answer; " +
    'async_poll returns at once; async_callback also resumes your session with the outcome.',
  input: z.object({
    agent_name: z.string().trim().optional(),
    ...TurnInput.shape,
    project_dir: z.string().optional(),
  }),
  output: Answer,
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  cli: { positional: ['prompt'] },
  async handler(input, context) {
    const agentName = input.agent_name || undefined;
    const request = await requestFor(input, context);
    if (agentName)
      await checkBlueprint(
        await context.services.coordinatorFor(context),
        agentName,
        callerOf(context).tags,
        context.signal,
      );
    return delegate(
      {
        ...request,
        type: 'start_session',
        // Chosen here, so that the session can be found even if the coordinator's reply is lost.
        session_id: newId('ses'),
        agent_name: agentName,
        project_dir: input.project_dir || request.additional_demands?.project_dir,
      },
      context,
    );
  },
});

/** The coordinator accepts any name, and would run the prompt without the blueprint. */
async function checkBlueprint(
  coordinator: CoordinatorClient,
  name: string,
  tags: string[],
  signal: AbortSignal,
): Promise<void> {
  const blueprint = await coordinator.getBlueprint(name, signal);
  if (blueprint?.status === 'active') return;
  const offered = (await coordinator.listBlueprints(tags, signal)).filter(
    ({ status }) => status === 'active',
  );
  const unknown = unknownName(
    'blueprint',
    name,
    offered.map((other) => other.name),
    'Call list_agent_blueprints for all of them.',
  );
  throw blueprint
    ? new ToolError('not_found', `The blueprint "${name}" is disabled.`, { hint: unknown.hint })
    : unknown;
}
