import { countOf, mapStrings, maskUrlPasswords } from '@quarterdeck/base';
import { BlueprintType, JsonObject } from '@quarterdeck/coordinator-protocol';
import { itemsThatFit, ok, pageInput, pageOf, pageOutput, READS, warning } from '@quarterdeck/mcp-core';
import { table } from '@quarterdeck/terminal';
import * as z from 'zod';
import { callerOf } from '../caller.js';
import { defineTool } from '../define-tool.js';

const Row = z.object({
  name: z.string(),
  description: z.string(),
  type: BlueprintType,
  tags: z.array(z.string()),
  parameters_schema: JsonObject.nullable(),
});

const Broken = z.object({ name: z.string(), path: z.string(), cause: z.string() });
/** What a full page leaves of a reply. */
const MAX_BROKEN_BYTES = 6000;

export const listAgentBlueprints = defineTool({
  name: 'list_agent_blueprints',
  title: 'List agent blueprints',
  description:
    'The agents that start_agent_session can start. One without a parameters_schema takes a prompt.',
  input: z.object({
    tags: z.array(z.string().trim()).default([]).describe('Only those that have all of these.'),
    ...pageInput(),
  }),
  output: z.object({ blueprints: z.array(Row), broken: z.array(Broken).optional(), ...pageOutput }),
  annotations: READS,
  cli: {
    view: ({ blueprints, broken = [] }) => [
      table(blueprints, [
        'name',
        { field: 'type', kind: 'plain', minor: true },
        {
          field: 'parameters_schema',
          heading: 'parameters',
          value: ({ parameters_schema }) => Object.keys(parameters_schema?.properties ?? {}),
          minWidth: 12,
        },
        { field: 'tags', minWidth: 10, minor: true },
        { field: 'description', minWidth: 30 },
      ]),
      ...broken.map(({ path, cause }) => ({ prose: `broken: ${path}: ${cause}`, style: 'yellow' as const })),
    ],
  },
  async handler({ tags: wanted, ...page }, context) {
    const { redactor } = context.services;
    const tags = [...new Set([...callerOf(context).tags, ...wanted.filter(Boolean)])];
    const all = await (await context.coordinator()).listBlueprints(tags, context.signal);
    // A blueprint is configuration, and a parameter's default may be an address with its password.
    const rows = all
      .filter(({ status }) => status === 'active')
      .map((blueprint) => mapStrings(Row.parse(blueprint), maskUrlPasswords));
    const { items, position, note } = pageOf(rows, page);
    const scope = tags.length > 0 ? ` tagged ${tags.join(', ')}` : '';
    const message = `${countOf(rows.length, 'blueprint')}${scope}.${note}`;
    const data = { blueprints: items, ...position };
    const broken = all.flatMap(({ name, problem }) =>
      problem
        ? [
            {
              name,
              path: problem.path,
              cause: redactor.mask(problem.cause, { byShape: true, maxLength: 1000 }),
            },
          ]
        : [],
    );
    if (broken.length === 0) return ok(message, data);
    const shown = itemsThatFit(broken, MAX_BROKEN_BYTES);
    const which = shown.length < broken.length ? ` for the first ${shown.length}` : '';
    return warning(
      `${message} ${broken.length} more cannot be used until repaired; "broken" gives the file and the cause${which}.`,
      { ...data, broken: shown },
    );
  },
});
