import {
  AppError,
  clip,
  isAppError,
  isDeeperThan,
  isRecord,
  MAX_VALUE_DEPTH,
  nearestNames,
  nestedTooDeeply,
  readJson,
  splitAtCommas,
} from '@quarterdeck/base';
import type * as z from 'zod';
import { branchesOf, inputSchemaOf, type JsonSchema } from './schemas.js';

/**
 * Far above what any tool takes.
 * @limit Items in a list argument. A longer list is refused.
 */
const MAX_LIST_LENGTH = 10_000;

function typeOf(value: unknown): string {
  return value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
}

const kindOf = ({ type }: JsonSchema): JsonSchema['type'] => (type === 'integer' ? 'number' : type);
const accepts = (branch: JsonSchema, value: unknown): boolean =>
  !branch.type || kindOf(branch) === typeOf(value);

/** Arguments sent as JSON text. Text that only looks like JSON stays text. */
function jsonIn(text: string): unknown {
  try {
    return readJson(text, 'An argument');
  } catch (error) {
    if (isAppError(error) && error.reason === 'too_deep') throw error;
    return undefined;
  }
}

/** What a value of the wrong type may have meant, likeliest first. */
function readingsOf(value: unknown): unknown[] {
  if (typeof value === 'number') return [String(value), [value]];
  if (typeof value !== 'string') return value === null ? [] : [[value]];
  const text = value.trim();
  if (/^[+-]?\d+(\.\d+)?$/.test(text)) return [Number(text), [value]];
  const json = jsonIn(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
  const items = isRecord(json) ? [] : splitAtCommas(value);
  return [json, items.length > 0 ? items : [value]];
}

/** Models send null or "" for arguments that they do not use. */
function meansAbsent(value: unknown, schema: JsonSchema): boolean {
  if (value === null) return !branchesOf(schema).some(({ type }) => type === 'null');
  return value === '' && !branchesOf(schema).some(({ minLength }) => minLength === 0);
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
    if (item === undefined || (meansAbsent(item, property) && !required.includes(key))) return [];
    return [[key, coerce(item, property, `${path}${key}.`)]];
  });
  return Object.fromEntries(entries);
}

/** Reads a value as the schema's type where that is plainly what was meant. The rest is left for zod to refuse. */
function coerce(given: unknown, schema: JsonSchema, path: string): unknown {
  const branches = branchesOf(schema);
  const isAccepted = (value: unknown): boolean => branches.some((branch) => accepts(branch, value));
  // A list sent as JSON text is a list, also where one string would do.
  const mayBeList =
    typeof given === 'string' && /^\s*\[/.test(given) && branches.some(({ type }) => type === 'array');
  const asList = mayBeList ? [jsonIn(given)].find(Array.isArray) : undefined;
  const value: unknown =
    asList ?? (isAccepted(given) ? given : (readingsOf(given).find(isAccepted) ?? given));

  if (typeof value === 'string') {
    const choices = branches.flatMap((branch) => branch.enum ?? []);
    if (choices.includes(value)) return value;
    return choices.find((choice) => String(choice).toLowerCase() === value.trim().toLowerCase()) ?? value;
  }
  const branch = branches.find((candidate) => accepts(candidate, value));
  // The walk goes only as deep as the schema does.
  if (!branch?.type) return value;
  if (!Array.isArray(value)) return isRecord(value) ? coerceObject(value, branch, path) : value;
  // Refused here, since checking a million items first would take seconds.
  if (value.length > MAX_LIST_LENGTH) {
    throw new AppError('invalid_input', `${path.slice(0, -1)} has more than ${MAX_LIST_LENGTH} items.`, {
      hint: 'Send fewer at a time.',
    });
  }
  return value.map((item, index) => coerce(item, branch.items ?? {}, `${path}${index}.`));
}

function unknownArgument(path: string, key: string, accepted: string[]): AppError {
  const [nearest] = nearestNames(key, accepted, 1);
  const hint =
    accepted.length === 0
      ? 'Call it without arguments.'
      : `${nearest ? `Did you mean ${nearest}? ` : ''}Accepted: ${accepted.join(', ')}.`;
  return new AppError('invalid_input', `Unknown argument "${clip(path + key, 100)}".`, { hint });
}

const MAX_ISSUES = 10;

function withinDepth(args: unknown): unknown {
  if (isDeeperThan(MAX_VALUE_DEPTH, args)) throw nestedTooDeeply('An argument', MAX_VALUE_DEPTH);
  return args;
}

/** A tool's arguments as its handler takes them, or an `invalid_input` error. */
export function parseArguments<Input extends z.ZodObject>(
  tool: { input: Input },
  given: unknown,
): z.output<Input> {
  const schema = inputSchemaOf(tool);
  const result = tool.input.safeParse(withinDepth(coerce(given ?? {}, schema, '')), {
    error: (issue) => (issue.input === undefined && issue.code !== 'custom' ? 'required' : undefined),
  });
  if (result.success) return result.data;

  const problems = result.error.issues
    .slice(0, MAX_ISSUES)
    .map(({ path, message }) => clip([path.join('.'), message].filter(Boolean).join(': '), 400));
  const accepted = Object.keys(schema.properties).map((name) =>
    schema.required?.includes(name) ? `${name} (required)` : name,
  );
  throw new AppError('invalid_input', `Invalid arguments. ${problems.join('; ').replace(/\.$/, '')}.`, {
    hint: `Correct them and call again. Accepted: ${accepted.join(', ') || 'none'}.`,
  });
}
