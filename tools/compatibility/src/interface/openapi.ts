import { meaningOf, resolve, type Schema } from './alternatives.js';
import { byName, changeLosses, namedLosses } from './named.js';
import { inputLosses, resultLosses } from './schemas.js';

export interface Operation {
  /** The query and header parameters, as the schema of an object. */
  parameters: Schema;
  body?: Schema;
  /** The successful replies, by status and media type. */
  replies: Record<string, Schema>;
  isPublic?: true;
}

interface Content {
  $ref?: string;
  required?: boolean;
  content?: Record<string, { schema?: Schema }>;
}

interface Described {
  parameters?: { $ref?: string; name: string; in: string; required?: boolean; schema?: Schema }[];
  requestBody?: Content;
  responses?: Record<string, Content>;
  security?: object[];
}

export interface OpenApi {
  paths: Record<string, Described & Partial<Record<(typeof METHODS)[number], Described>>>;
  security?: object[];
}

const METHODS = ['get', 'post', 'put', 'patch', 'delete'] as const;

function operationOf(described: Described, shared: Described, document: OpenApi): Operation {
  const meaning = (schema: Schema = {}): Schema => meaningOf(schema, document);
  const parameters = [...(shared.parameters ?? []), ...(described.parameters ?? [])]
    .map((parameter) => resolve(parameter, document))
    .filter((parameter) => parameter.in !== 'path');
  const body = resolve(described.requestBody ?? {}, document).content?.['application/json'];
  const replies = Object.entries(described.responses ?? {})
    .filter(([status]) => Number(status) < 300)
    .flatMap(([status, reply]): [string, Schema][] => [
      [status, {}],
      ...Object.entries(resolve(reply, document).content ?? {}).map(
        ([type, { schema }]): [string, Schema] => [`${status} ${type}`, meaning(schema)],
      ),
    ]);
  return {
    parameters: {
      type: 'object',
      properties: byName(parameters, ({ schema }) => meaning(schema)),
      required: parameters.filter(({ required }) => required).map(({ name }) => name),
    },
    body: body && meaning(body.schema),
    replies: Object.fromEntries(replies),
    isPublic: (described.security ?? document.security ?? []).length === 0 || undefined,
  };
}

/** By route, such as `GET /threads/{}`: no caller sees the name of a path's parameter. */
export function operationsOf(document: OpenApi): Record<string, Operation> {
  const operations = Object.entries(document.paths).flatMap(([path, item]) =>
    METHODS.flatMap((method) => {
      const route = `${method.toUpperCase()} ${path.replace(/{\w+}/g, '{}')}`;
      return item[method] ? [[route, operationOf(item[method], item, document)] as const] : [];
    }),
  );
  return Object.fromEntries(operations);
}

export const operationLosses = (
  before: Record<string, Operation>,
  now: Record<string, Operation>,
): string[] =>
  namedLosses('operation', before, now, (at, old, today) => [
    ...inputLosses(`${at}: parameters`, old.parameters, today.parameters),
    ...inputLosses(`${at}: body`, old.body ?? { type: 'object' }, today.body ?? { type: 'object' }),
    ...namedLosses(`${at}: reply`, old.replies, today.replies, resultLosses),
    ...changeLosses(`${at}: public`, old.isPublic, today.isPublic),
  ]);
