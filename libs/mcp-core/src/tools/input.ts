import type * as z from 'zod';
import { ToolError } from '../errors.js';
import { isRecord, parseJson } from '../json.js';
import { nearestNames } from '../text/nearest.js';
import { clip } from '../text/wording.js';
import { branchesOf, inputSchemaOf, type JsonSchema } from './schemas.js';

function typeOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

const kindOf = ({ type }: JsonSchema): JsonSchema['type'] => (type === 'integer' ? 'number' : type);
const accepts = (branch: JsonSchema, value: unknown): boolean =>
  !branch.type || kindOf(branch) === typeOf(value);

/** What a value of the wrong type may have meant, likeliest first. */
function readingsOf(value: unknown): unknown[] {
  if (typeof value === 'number') return [String(value), [value]];
  if (typeof value !== 'string') return value === null ? [] : [[value]];
  const text = value.trim();
  if (/^[+-]?\d+(\.\d+)?$/.test(text)) return [Number(text), [value]];
  return [parseJson(/^(true|false)$/i.test(text) ? text.toLowerCase() : text), [value]];
}

function coerceObject(
  value: Record<string, unknown>,
  schema: JsonSchema,
  path: string,
): Record<string, unknown> {
  const { properties = {}, required = [], additionalProperties } = schema;
  const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
    if (!Object.hasOwn(properties, key)) {
      if (isRecord(additionalProperties))
        return [[key, coerce(item, additionalProperties, `${path}${key}.`)]];
      if (!schema.properties) return [[key, item]];
      throw unknownArgument(path, key, Object.keys(properties));
    }
    const property = properties[key]!;
    const meansAbsent = item === null && !branchesOf(property).some((branch) => branch.type === 'null');
    if (item === undefined || (meansAbsent && !required.includes(key))) return [];
    return [[key, coerce(item, property, `${path}${key}.`)]];
  });
  return Object.fromEntries(entries);
}

/** Reads a value as the schema's type where that is plainly what was meant. The rest is left for zod to refuse. */
function coerce(given: unknown, schema: JsonSchema, path: string): unknown {
  const branches = branchesOf(schema);
  const isAccepted = (value: unknown): boolean => branches.some((branch) => accepts(branch, value));
  const readings = typeof given === 'string' && /^\s*[[{]/.test(given) ? readingsOf(given).slice(0, 1) : [];
  // A list sent as JSON text is a list, also where one string would do.
  const asList = branches.some((branch) => branch.type === 'array')
    ? readings.find(Array.isArray)
    : undefined;
  const value: unknown =
    asList ?? (isAccepted(given) ? given : (readingsOf(given).find(isAccepted) ?? given));

  if (typeof value === 'string') {
    const choices = branches.flatMap((branch) => branch.enum ?? []);
    if (choices.includes(value)) return value;
    return choices.find((choice) => String(choice).toLowerCase() === value.trim().toLowerCase()) ?? value;
  }
  const branch = branches.find((candidate) => accepts(candidate, value)) ?? {};
  if (Array.isArray(value))
    return value.map((item, index) => coerce(item, branch.items ?? {}, `${path}${index}.`));
  return isRecord(value) && branch.type ? coerceObject(value, branch, path) : value;
}

function unknownArgument(path: string, key: string, accepted: string[]): ToolError {
  const hint =
    accepted.length === 0
      ? 'Call it without arguments.'
      : `Did you mean ${nearestNames(key, accepted, 1)[0]}? Accepted: ${accepted.join(', ')}.`;
  return new ToolError('invalid_input', `Unknown argument "${clip(path + key, 100)}".`, { hint });
}

const MAX_ISSUES = 10;
/** Far below the depth at which walking a value overflows the stack. */
const MAX_DEPTH = 100;

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return levels === 0 || Object.values(value).some((item) => isDeeperThan(levels - 1, item));
}

/** A tool's arguments as its handler takes them, or an `invalid_input` error. */
export function parseArguments<Input extends z.ZodObject>(
  tool: { input: Input },
  given: unknown,
): z.output<Input> {
  if (isDeeperThan(MAX_DEPTH, given)) {
    throw new ToolError('invalid_input', `The arguments are nested more than ${MAX_DEPTH} levels deep.`, {
      hint: 'Send a flatter value.',
    });
  }
  const schema = inputSchemaOf(tool);
  const result = tool.input.safeParse(coerce(given ?? {}, schema, ''), {
    error: (issue) => (issue.input === undefined && issue.code !== 'custom' ? 'required' : undefined),
  });
  if (result.success) return result.data;

  const problems = result.error.issues
    .slice(0, MAX_ISSUES)
    .map(({ path, message }) => clip([path.join('.'), message].filter(Boolean).join(': '), 400));
  const accepted = Object.keys(schema.properties).map((name) =>
    schema.required?.includes(name) ? `${name} (required)` : name,
  );
  throw new ToolError('invalid_input', `Invalid arguments. ${problems.join('; ').replace(/\.$/, '')}.`, {
    hint: `Correct them and call again. Accepted: ${accepted.join(', ') || 'none'}.`,
  });
}
