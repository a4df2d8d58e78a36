import { code, prose, table } from './markdown.mjs';

/**
 * @typedef {object} Schema The part of JSON Schema that the reference shows.
 * @property {string | string[]} [type]
 * @property {string} [description]
 * @property {unknown[]} [enum]
 * @property {unknown} [const]
 * @property {unknown} [default]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {Schema[]} [anyOf]
 * @property {Schema[]} [oneOf]
 * @property {Schema} [items]
 * @property {Record<string, Schema>} [properties]
 * @property {Schema | boolean} [additionalProperties]
 * @property {string[]} [required]
 */

/** @param {Schema} schema */
function range({ minimum = -Infinity, maximum = Infinity }) {
  // zod bounds every integer by the safe range, which tells a reader nothing.
  const hasMinimum = minimum > Number.MIN_SAFE_INTEGER;
  const hasMaximum = maximum < Number.MAX_SAFE_INTEGER;
  if (hasMinimum) return hasMaximum ? ` (${minimum} to ${maximum})` : ` (at least ${minimum})`;
  return hasMaximum ? ` (at most ${maximum})` : '';
}

/** @type {(schema: Schema) => string} */
function typeOf(schema) {
  const alternatives = schema.anyOf ?? schema.oneOf;
  if (alternatives) return [...new Set(alternatives.map(typeOf))].join(' or ');
  if (schema.enum) return schema.enum.map(code).join(', ');
  if ('const' in schema) return code(schema.const);
  return [schema.type ?? 'any']
    .flat()
    .map((type) => (type === 'array' ? `list of ${typeOf(schema.items ?? {})}` : type))
    .join(' or ')
    .concat(range(schema));
}

/**
 * Every field at any depth, named like `processes[].pid`.
 * @type {(schema: Schema, parent?: string) => {name: string, schema: Schema, required: boolean}[]}
 */
function fieldsOf(schema, parent = '') {
  const alternatives = schema.anyOf ?? schema.oneOf;
  if (alternatives) return alternatives.flatMap((each) => fieldsOf(each, parent));
  if (schema.items) return fieldsOf(schema.items, `${parent}[]`);
  // The keys of a record are the user's own names.
  const values = typeof schema.additionalProperties === 'object' ? schema.additionalProperties : undefined;
  if (values && !schema.properties) return fieldsOf(values, parent ? `${parent}.*` : '*');
  return Object.entries(schema.properties ?? {}).flatMap(([key, field]) => {
    const name = parent ? `${parent}.${key}` : key;
    return [
      { name, schema: field, required: schema.required?.includes(key) ?? false },
      ...fieldsOf(field, name),
    ];
  });
}

/**
 * What a user writes: a tool's arguments, a request or a file.
 * @param {Schema} input
 * @param {string} heading of the first column
 * @returns {string | undefined} undefined if it has no fields
 */
export function inputTable(input, heading) {
  const rows = fieldsOf(input).map(({ name, schema, required }) => [
    code(name),
    typeOf(schema),
    'default' in schema ? code(schema.default) : required ? 'required' : '',
    prose(schema.description),
  ]);
  return rows.length > 0 ? table([heading, 'Type', 'Default', 'Description'], rows) : undefined;
}

/**
 * @param {Schema} result
 * @returns {string | undefined} undefined if it has no fields
 */
export function resultTable(result) {
  const rows = fieldsOf(result).map(({ name, schema, required }) => [
    code(name),
    `${typeOf(schema)}${required ? '' : ', optional'}`,
    prose(schema.description),
  ]);
  return rows.length > 0 ? table(['Result field', 'Type', 'Description'], rows) : undefined;
}
