import { isRecord } from '@quarterdeck/base';
import type { JsonSchema } from '@quarterdeck/mcp-core';
import type OpenAI from 'openai';
import { usableArguments } from './tool-arguments.js';

export type CompletionRequest = OpenAI.ChatCompletionCreateParamsStreaming;

type Schema = JsonSchema & { $ref?: string; oneOf?: Schema[]; const?: unknown };

const KEPT = ['description', 'minimum', 'maximum', 'minItems', 'maxItems', 'default'] as const;
const MAX_DEPTH = 12;

/** The subset of JSON Schema that Gemini takes, with references inlined. The MCP server still checks all of it. */
export function portableSchema(given: Schema, root = given, depth = 0): JsonSchema {
  if (depth > MAX_DEPTH) return { type: 'string', description: 'As JSON.' };
  const inner = (schema: Schema): JsonSchema => portableSchema(schema, root, depth + 1);
  const { $ref, anyOf, oneOf, ...schema } = given;
  const target = $ref
    ?.split('/')
    .slice(1)
    .reduce<unknown>((part, key) => (isRecord(part) ? part[key] : undefined), root);
  const branch = isRecord(target) ? target : (anyOf ?? oneOf)?.find(({ type }) => type !== 'null');
  if (branch) return inner({ ...branch, ...schema });

  const type =
    [schema.type].flat().find((word) => word && word !== 'null') ?? (schema.properties ? 'object' : 'string');
  const properties = Object.entries(schema.properties ?? {});
  // Gemini refuses an object without properties. Our servers read JSON that arrives as text.
  if (type === 'object' && properties.length === 0 && given !== root)
    return { type: 'string', description: [schema.description, 'A JSON object.'].filter(Boolean).join(' ') };
  const choices = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  return {
    type,
    ...Object.fromEntries(Object.entries(schema).filter(([key]) => KEPT.some((kept) => kept === key))),
    ...(type === 'string' && choices && { enum: choices.filter((choice) => typeof choice === 'string') }),
    ...(type === 'array' && { items: inner(schema.items ?? {}) }),
    ...(type === 'object' && {
      properties: Object.fromEntries(properties.map(([name, property]) => [name, inner(property)])),
    }),
    ...(schema.required?.length && { required: schema.required }),
  };
}

function plainMessage(message: OpenAI.ChatCompletionMessageParam): OpenAI.ChatCompletionMessageParam {
  if (message.role !== 'assistant') return message;
  const { content, tool_calls } = message;
  const text = Array.isArray(content)
    ? content.map((part) => ('text' in part ? part.text : part.refusal)).join('')
    : content;
  // The SDK copies a call's signature onto the message, where Gemini knows no such field.
  return {
    role: 'assistant',
    content: text,
    tool_calls: tool_calls?.map((call) =>
      call.type === 'function'
        ? { ...call, function: { ...call.function, arguments: usableArguments(call.function.arguments) } }
        : call,
    ),
  };
}

/** Gemini refuses a field that it does not know, so only these are sent. */
export function toGeminiRequest({
  model,
  messages,
  tools,
  reasoning_effort,
}: CompletionRequest): CompletionRequest {
  return {
    model,
    stream: true,
    reasoning_effort,
    messages: messages.map(plainMessage),
    tools: tools?.map((tool) => {
      if (tool.type !== 'function') return tool;
      const { name, description, parameters = {} } = tool.function;
      const schema = portableSchema(parameters);
      return {
        type: 'function',
        function: {
          name,
          description,
          ...(Object.keys(schema.properties ?? {}).length > 0 && { parameters: { ...schema } }),
        },
      };
    }),
  };
}
