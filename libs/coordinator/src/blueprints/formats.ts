import {
  BlueprintType,
  Demands,
  JsonObject,
  Permissions,
  SandboxField,
} from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';
import { outputSchemaProblem, schemaProblem } from './parameters.js';

export const NAME_PATTERN = /^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$/;
export const NAME_RULE =
  'A name is up to 60 letters, digits, "-" and "_", and starts with a letter or digit.';

const Name = z.string().trim().regex(NAME_PATTERN, NAME_RULE);
const Words = z.array(z.string().trim().min(1));
const FileDemands = z.strictObject({ ...Demands.shape, tags: Words.nullish() });

const checkedBy = (problemOf: typeof schemaProblem): typeof JsonObject =>
  JsonObject.superRefine((schema, context) => {
    const message = problemOf(schema);
    if (message) context.addIssue({ code: 'custom', message });
  });
const ParametersSchema = checkedBy(schemaProblem);

const agentFields = {
  name: Name,
  description: z.string().trim(),
  type: BlueprintType.nullish(),
  tags: Words.nullish(),
  parameters_schema: ParametersSchema.nullish(),
  output_schema: checkedBy(outputSchemaProblem).nullish(),
  demands: FileDemands.nullish(),
  capabilities: z.array(Name).nullish(),
  skills: Words.nullish(),
  script: z.string().trim().nullish(),
  permissions: Permissions.nullish(),
  sandbox: SandboxField,
  timeout_seconds: z.number().positive().max(2_000_000).nullish(),
  // A start hook can be a guard, so ignoring one would let runs through that were meant to be blocked.
  hooks: JsonObject.refine(
    (hooks) => Object.values(hooks).every((hook) => hook === null),
    'Hooks are not supported. Remove them to use this blueprint.',
  ).nullish(),
};

/** `agent.json`. Other programs' keys are ignored, but not a key that looks like one of ours misspelt. */
export const AgentFile = z.looseObject(agentFields).superRefine((file, context) => {
  const known = Object.keys(agentFields);
  for (const key of Object.keys(file).filter((name) => !known.includes(name))) {
    const start = key.trim().slice(0, 4).toLowerCase();
    const meant = known.find((name) => start.length > 2 && name.startsWith(start) && !(name in file));
    if (meant) context.addIssue({ code: 'custom', path: [key], message: `Did you mean "${meant}"?` });
  }
});

const Server = z
  .object({
    ref: Name.optional(),
    config: JsonObject.nullish(),
    type: z.enum(['http', 'stdio']).optional(),
    url: z.string().trim().min(1).optional(),
    headers: z.record(z.string(), z.string()).nullish(),
    command: z.string().trim().min(1).optional(),
    args: z.array(z.string()).nullish(),
    env: z.record(z.string(), z.string()).nullish(),
  })
  .refine(
    ({ ref, url, command }) => [ref, url, command].filter(Boolean).length === 1,
    'A server needs exactly one of "ref", "url" and "command".',
  );

/** `agent.mcp.json` and `capability.mcp.json`. */
export const McpFile = z.object({ mcpServers: z.record(z.string(), Server) });

/** `mcp-server.json`. */
export const ServerEntry = z.object({
  url: z.string().trim().min(1),
  default_config: JsonObject.nullish(),
  config_schema: z.record(z.string(), z.object({ required: z.boolean().nullish() })).nullish(),
});
export type ServerEntry = z.output<typeof ServerEntry>;

/** `capability.json`. What it adds is decided by its `script` and the files beside it. */
export const CapabilityFile = z.object({
  type: z.enum(['text', 'mcp', 'script']).nullish(),
  script: Name.or(z.literal('')).nullish(),
});

/** `script.json`. */
export const ScriptFile = z.object({
  description: z.string().trim().nullish().catch(undefined),
  script_file: z.string().trim().min(1),
  parameters_schema: ParametersSchema.nullish(),
  demands: FileDemands.nullish(),
});
