import { countOf, mapStrings, maskUrlPasswords, type Redactor } from '@quarterdeck/base';
import { type Blueprint, BlueprintType, JsonObject } from '@quarterdeck/coordinator-protocol';
import { itemsThatFit, ok, type Outcome, pageOf, pageOutput, warning } from '@quarterdeck/mcp-core';
import { table, type View } from '@quarterdeck/terminal';
import * as z from 'zod';

const Row = z.object({
  name: z.string(),
  description: z.string(),
  type: BlueprintType,
  tags: z.array(z.string()),
  parameters_schema: JsonObject.nullable(),
});

const Broken = z.object({ name: z.string(), path: z.string(), cause: z.string() });

export const BlueprintsReply = z.object({
  blueprints: z.array(Row),
  broken: z.array(Broken).optional(),
  ...pageOutput,
});
type BlueprintsReply = z.output<typeof BlueprintsReply>;

/** What a full page leaves of a reply. */
const MAX_BROKEN_BYTES = 6000;

export function blueprintsReply(
  all: Blueprint[],
  { tags, ...page }: { tags: string[]; limit: number; offset: number },
  redactor: Redactor,
): Outcome<BlueprintsReply> {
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
}

export const blueprintsView = ({ blueprints, broken = [] }: BlueprintsReply): View => [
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
];
