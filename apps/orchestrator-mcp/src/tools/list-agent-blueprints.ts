import { BlueprintType, JsonObject } from '@quarterdeck/coordinator-client';
import { countOf, ok, pageInput, pageOf, pageOutput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { callerOf } from '../caller.js';
import { defineTool } from '../services.js';

const Row = z.object({
  name: z.string(),
  description: z.string(),
  type: BlueprintType,
  tags: z.array(z.string()),
  parameters_schema: JsonObject.nullable(),
});

export const listAgentBlueprints = defineTool({
  name: 'list_agent_blueprints',
  title: 'List agent blueprints',
  description:
    'The agents that start_agent_session can start. One without a parameters_schema takes a prompt.',
  input: z.object(pageInput()),
  output: z.object({ blueprints: z.array(Row), ...pageOutput }),
  annotations: READS,
  async handler(page, context) {
    const { tags } = callerOf(context);
    const all = await (await context.services.coordinatorFor(context)).listBlueprints(tags, context.signal);
    const rows = all.filter(({ status }) => status === 'active').map((blueprint) => Row.parse(blueprint));
    const { items, position, note } = pageOf(rows, page);
    const scope = tags.length > 0 ? ` tagged ${tags.join(', ')}` : '';
    return ok(`${countOf(rows.length, 'blueprint')}${scope}.${note}`, { blueprints: items, ...position });
  },
});
