import { ERROR_CODES } from '@quarterdeck/base';
import * as z from 'zod';
import type { Annotations, Tool } from './define-tool.js';

/** The part of JSON Schema that tool definitions produce. */
export interface JsonSchema {
  type?: string | string[];
  description?: string;
  default?: unknown;
  minLength?: number;
  enum?: unknown[];
  properties?: Record<string, JsonSchema>;
  required?: string[];
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
}

type ObjectSchema = JsonSchema & { type: 'object'; properties: Record<string, JsonSchema> };

/** A tool as `tools/list` gives it. */
export interface ToolListing {
  name: string;
  title: string;
  description: string;
  inputSchema: ObjectSchema;
  outputSchema: ObjectSchema;
  annotations: Annotations;
  /** Set for a tool that has a view. */
  _meta?: { ui: { resourceUri: string }; 'ui/resourceUri': string };
}

function toJsonSchema(schema: z.ZodObject, io: 'input' | 'output'): ObjectSchema {
  // Some clients refuse a `$schema` that they do not know; without one all assume their own.
  const { $schema, ...rest } = z.toJSONSchema(schema, {
    io,
    cycles: 'throw',
    override({ jsonSchema }) {
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      // A client may keep a schema for long, and later releases add fields.
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
      if (JSON.stringify(jsonSchema.propertyNames) === '{"type":"string"}') delete jsonSchema.propertyNames;
    },
  });
  return { properties: {}, ...rest } as ObjectSchema;
}

const inputSchemas = new WeakMap<z.ZodObject, ObjectSchema>();

export function inputSchemaOf({ input }: { input: z.ZodObject }): ObjectSchema {
  if (!inputSchemas.has(input)) inputSchemas.set(input, toJsonSchema(input, 'input'));
  return inputSchemas.get(input)!;
}

const ERROR: JsonSchema = {
  type: 'object',
  properties: {
    code: { type: 'string', enum: [...ERROR_CODES] },
    message: { type: 'string' },
    hint: { type: 'string' },
    retryable: { type: 'boolean' },
  },
  required: ['code', 'message', 'hint', 'retryable'],
};

const listings = new WeakMap<object, ToolListing>();

export function listingOf<Services>(tool: Tool<Services>): ToolListing {
  if (!listings.has(tool)) listings.set(tool, deriveListing(tool));
  return listings.get(tool)!;
}

function deriveListing<Services>(tool: Tool<Services>): ToolListing {
  const { name, title, description, annotations } = tool;
  const outputSchema: ObjectSchema = {
    type: 'object',
    properties: {
      success: { type: 'boolean' },
      status: { type: 'string', enum: ['ok', 'warning', 'error'] },
      message: { type: 'string' },
      data: toJsonSchema(tool.output, 'output'),
      error: ERROR,
    },
    required: ['success', 'status', 'message'],
  };
  return { name, title, description, inputSchema: inputSchemaOf(tool), outputSchema, annotations };
}

/** The alternatives that a schema allows, each with one type. */
export function branchesOf(schema: JsonSchema): JsonSchema[] {
  if (schema.anyOf) return schema.anyOf.flatMap(branchesOf);
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : [schema];
}
