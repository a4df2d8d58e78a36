// What we read of an agent's messages. A field that is missing or malformed costs that field, never the message.
import { isRecord } from '@quarterdeck/base';
import * as z from 'zod';

const maybe = <Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> =>
  schema.optional().catch(undefined);

/** The entries that can be read. */
const listOf = <Item>(item: z.ZodType<Item>): z.ZodType<Item[]> =>
  z.array(maybe(item)).transform((items) => items.filter((each) => each !== undefined));

const text = maybe(z.string());
const count = maybe(
  z
    .union([z.number(), z.string().min(1).transform(Number)])
    .pipe(z.number().min(0).max(1e15))
    .transform(Math.round),
);
const Id = z.union([z.string(), z.number().transform(String)]);
const Meta = maybe(z.custom<Record<string, unknown>>(isRecord));

const ToolContent = z.object({ type: text, path: text, text, content: maybe(z.object({ text })) });

export const ToolCall = z.object({
  toolCallId: Id.catch(''),
  name: text,
  title: text,
  kind: text,
  status: text,
  locations: maybe(listOf(z.object({ path: z.string() }))),
  content: maybe(listOf(ToolContent)),
  rawInput: z.unknown().optional(),
  rawOutput: z.unknown().optional(),
  _meta: Meta,
});
export type ToolCall = z.output<typeof ToolCall>;

const PermissionOption = z.object({ optionId: Id, kind: text });
export type PermissionOption = z.output<typeof PermissionOption>;

export const PermissionRequest = z
  .object({ toolCall: ToolCall.catch({ toolCallId: '' }), options: listOf(PermissionOption).catch([]) })
  .catch({ toolCall: { toolCallId: '' }, options: [] });
export type PermissionRequest = z.output<typeof PermissionRequest>;

const AuthMethod = z.object({ id: z.string(), name: text });
export type AuthMethod = z.output<typeof AuthMethod>;

export const Initialized = z
  .object({
    protocolVersion: maybe(z.coerce.number()),
    agentInfo: maybe(z.object({ name: text, version: text })),
    authMethods: maybe(listOf(AuthMethod)),
    agentCapabilities: Meta,
  })
  .catch({});
export type Initialized = z.output<typeof Initialized>;

const Choice = z.object({ value: z.string(), name: text });
export type Choice = z.output<typeof Choice>;
const ChoiceOrGroup = z.union([
  Choice,
  z.object({ options: listOf(Choice) }).transform((group) => group.options),
]);
const ConfigOption = z.object({
  id: z.string(),
  category: text,
  options: listOf(ChoiceOrGroup).transform((entries) => entries.flat()),
});

/** The answer to opening a session or to setting one of its options. */
export const SessionOffer = z
  .object({
    sessionId: maybe(Id),
    configOptions: maybe(listOf(ConfigOption)),
    modes: maybe(z.object({ availableModes: listOf(z.object({ id: z.string() })) })),
    models: maybe(z.object({ availableModels: listOf(z.object({ modelId: z.string(), name: text })) })),
  })
  .catch({});
export type SessionOffer = z.output<typeof SessionOffer>;

const Tokens = z.object({
  inputTokens: count,
  outputTokens: count,
  cachedReadTokens: count,
  cachedWriteTokens: count,
  thoughtTokens: count,
  totalTokens: count,
});
export type Tokens = z.output<typeof Tokens>;

export const PromptResponse = z.looseObject({ usage: maybe(Tokens) }).catch({});
export type PromptResponse = z.output<typeof PromptResponse>;

export const UsageUpdate = z.object({
  used: count,
  cost: maybe(z.object({ amount: z.number().min(0), currency: z.string().default('USD') })),
});

/** A `session/update`, of which only the kind is known so far. */
export type Update = Record<string, unknown>;

const Option = z.union([
  z.object({ const: z.string(), title: text, description: text }),
  z.string().transform((value) => ({ const: value, title: undefined, description: undefined })),
]);
const options = { enum: maybe(listOf(Option)), oneOf: maybe(listOf(Option)), anyOf: maybe(listOf(Option)) };
const FormField = z
  .object({ type: text, title: text, description: text, ...options, items: maybe(z.object(options)) })
  .catch({});
export type FormField = z.output<typeof FormField>;

export const Elicitation = z
  .object({
    mode: text,
    message: text,
    requestedSchema: maybe(z.object({ properties: z.record(z.string(), FormField) })),
    _meta: Meta,
  })
  .catch({});
export type Elicitation = z.output<typeof Elicitation>;
