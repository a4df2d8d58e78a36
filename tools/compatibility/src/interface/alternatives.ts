/** JSON Schema, with `function` and `promise` as further types for the package's declarations. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  nullable?: boolean;
  const?: unknown;
  enum?: unknown[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
  propertyNames?: Schema;
  /** Of a list, or what a promise gives. */
  items?: Schema;
  /** Of a function: an object whose keys are the positions. */
  parameters?: Schema;
  returns?: Schema;
  default?: unknown;
  [keyword: string]: unknown;
}

/** A schema with no union left: one type, or none for any value, and at most one `const`. */
export type Alternative = Schema & { type?: string };

const WORDING = ['title', 'description', 'example', 'examples', '$schema', '$defs'];
const SUBSCHEMAS = ['items', 'additionalProperties', 'propertyNames'];
const SUBSCHEMA_LISTS = ['anyOf', 'oneOf', 'allOf'];

/** Follows an object's `$ref` into the document. */
export function resolve<T extends { $ref?: string }>(node: T, document: unknown): T {
  const { $ref, ...rest } = node;
  if (!$ref) return node;
  const keys = $ref.split('/').slice(1);
  const target = keys.reduce((at, key) => (at as Record<string, unknown> | undefined)?.[key], document);
  if (!target) throw new Error(`${$ref} points to nothing.`);
  return resolve({ ...target, ...rest } as T, document);
}

/** The schema with its references filled in and its wording left out. A recursive reference allows any value. */
export function meaningOf(schema: Schema, document: unknown = schema, open: string[] = []): Schema {
  if (schema.$ref && open.includes(schema.$ref)) return {};
  const inner = (child: Schema): Schema =>
    meaningOf(child, document, schema.$ref ? [...open, schema.$ref] : open);
  const entries = Object.entries(resolve(schema, document)).flatMap(([key, value]): [string, unknown][] => {
    if (WORDING.includes(key)) return [];
    if (SUBSCHEMA_LISTS.includes(key)) return [[key, (value as Schema[]).map(inner)]];
    if (SUBSCHEMAS.includes(key) && typeof value === 'object') return [[key, inner(value as Schema)]];
    if (key !== 'properties') return [[key, value]];
    const properties = Object.entries(value as Record<string, Schema>);
    return [[key, Object.fromEntries(properties.map(([name, child]) => [name, inner(child)]))]];
  });
  return Object.fromEntries(entries);
}

const merge = (first: Schema, second: Schema): Schema => ({
  ...first,
  ...second,
  properties: { ...first.properties, ...second.properties },
  required: [...(first.required ?? []), ...(second.required ?? [])],
});

function typeOf(value: unknown): string {
  if (value === null) return 'null';
  return Number.isInteger(value) ? 'integer' : typeof value;
}

/** Spells out unions, lists of types and enums, so that two ways to write one schema compare as equal. */
export function alternativesOf(schema: Schema): Alternative[] {
  const { allOf, anyOf, oneOf, nullable, enum: values, type, ...rest } = schema;
  if (nullable) return [...alternativesOf({ ...schema, nullable: false }), { type: 'null' }];
  if (allOf) return alternativesOf(allOf.reduce(merge, { ...schema, allOf: undefined }));
  const union = anyOf ?? oneOf;
  if (union) return union.flatMap((branch) => alternativesOf(merge({ ...rest, type }, branch)));
  const constants = 'const' in rest ? [rest.const] : values;
  if (constants)
    return constants.map((value) =>
      value === null ? { type: 'null' } : { type: typeOf(value), const: value },
    );
  return [type].flat().map((one) => ({ ...rest, type: one }));
}
