import { pageInput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { BlueprintsReply, blueprintsReply, blueprintsView } from '../blueprints-reply.js';
import { callerOf } from '../caller.js';
import { defineTool } from '../define-tool.js';

export const listAgentBlueprints = defineTool({
  name: 'list_agent_blueprints',
  title: 'List agent blueprints',
  description:
    'The agents that start_agent_session can start. One without a parameters_schema takes a prompt.',
  input: z.object({
    tags: z.array(z.string().trim()).default([]).describe('Only those that have all of these.'),
    ...pageInput(),
  }),
  output: BlueprintsReply,
  annotations: READS,
  cli: { view: blueprintsView },
  async handler({ tags: wanted, ...page }, context) {
    const tags = [...new Set([...callerOf(context).tags, ...wanted.filter(Boolean)])];
    const all = await (await context.coordinator()).listBlueprints(tags, context.signal);
    return blueprintsReply(all, { tags, ...page }, context.services.redactor);
  },
});
