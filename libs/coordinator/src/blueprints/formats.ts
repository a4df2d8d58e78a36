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
  name: Name.describe("It equals the folder's name."),
  description: z.string().trim().describe('Agents choose a blueprint by it.'),
  type: BlueprintType.nullish().describe(
    '`autonomous`, the default, runs an agent. `procedural` runs a script.',
  ),
  tags: Words.nullish().describe('They filter lists of blueprints, and do not restrict starting.'),
  parameters_schema: ParametersSchema.nullish().describe(
    "JSON Schema draft 7 for a start, without checks of `format`. It outranks a script's. By default a start takes `prompt`, as every resume does.",
  ),
  output_schema: checkedBy(outputSchemaProblem)
    .nullish()
    .describe("JSON Schema that an autonomous agent's answer must satisfy."),
  demands: FileDemands.nullish().describe(
    'A runner takes a run if each value is its own and it has every tag. `executor_profile` also picks a profile.',
  ),
  capabilities: z.array(Name).nullish().describe('Names of folders under `capabilities`.'),
  skills: Words.nullish().describe('They are passed on for other runners. Ours does not use them.'),
  script: z
    .string()
    .trim()
    .nullish()
    .describe('For a procedural blueprint: a folder under `scripts`, or `builtin:project-summary`.'),
  permissions: Permissions.nullish().describe('What the agent is allowed when it asks.'),
  sandbox: SandboxField.describe('Runs the session and its children in a sandbox. `true` stands for `{}`.'),
  timeout_seconds: z.number().positive().max(2_000_000).nullish().describe('How long one run may take.'),
  // A start hook can be a guard, so ignoring one would let runs through that were meant to be blocked.
  hooks: JsonObject.refine(
    (hooks) => Object.values(hooks).every((hook) => hook === null),
    'Hooks are not supported. Remove them to use this blueprint.',
  )
    .nullish()
    .describe('Not supported. A hook may be a guard, so one that is set breaks the blueprint.'),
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

export const Server = z
  .object({
    ref: Name.optional().describe(
      'A folder under `mcp-servers`, or `orchestrator`, which lets the agent delegate.',
    ),
    config: JsonObject.nullish().describe(
      'With `ref`: it overlays `default_config`, where null removes a key.',
    ),
    type: z.enum(['http', 'stdio']).optional(),
    url: z.string().trim().min(1).optional(),
    headers: z.record(z.string(), z.string()).nullish(),
    command: z
      .string()
      .trim()
      .min(1)
      .optional()
      .describe(
        "A bare name is looked up in the runner's PATH, outside the project. Write a path for a program of the project.",
      ),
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
  default_config: JsonObject.nullish().describe('Each key becomes an HTTP header.'),
  config_schema: z
    .record(z.string(), z.object({ required: z.boolean().nullish() }))
    .nullish()
    .describe('A start is refused if a key with `"required": true` has no value.'),
});
export type ServerEntry = z.output<typeof ServerEntry>;

/** `capability.json`. What it adds is decided by its `script` and the files beside it. */
export const CapabilityFile = z.object({
  type: z.enum(['text', 'mcp', 'script']).nullish(),
  script: Name.or(z.literal(''))
    .nullish()
    .describe(
      "A folder under `scripts`. The agent is told how to run it, and may do so with any arguments. The script's `demands` do not apply.",
    ),
});

/** `script.json`. */
export const ScriptFile = z.object({
  description: z
    .string()
    .trim()
    .nullish()
    .catch(undefined)
    .describe('An agent that has the script as a capability reads it.'),
  script_file: z
    .string()
    .trim()
    .min(1)
    .describe('Its interpreter comes from its `#!` line, else from its extension.'),
  parameters_schema: ParametersSchema.nullish().describe(
    'Parameters arrive as `--key value`. True is a bare flag, false is left out, and a list is joined with commas.',
  ),
  demands: FileDemands.nullish().describe("They outrank the blueprint's."),
});
