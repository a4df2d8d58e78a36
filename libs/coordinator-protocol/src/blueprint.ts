import * as z from 'zod';
import { Demands } from './demands.js';
import { JsonObject, orNull } from './json.js';

export const BlueprintType = z.enum(['autonomous', 'procedural']);

/** What an agent is allowed when it asks. Reading and editing end at the project folder. */
export const Permissions = z.strictObject({
  read: z.boolean().default(true),
  edit: z.boolean().default(true),
  /** Calling the blueprint's MCP servers. */
  mcp: z.boolean().default(true),
  /** Commands that it may run, such as `npm test`. */
  commands: z.array(z.string()).default([]),
});
export type Permissions = z.output<typeof Permissions>;

/** An agent's definition. */
export const Blueprint = z.object({
  name: z.string(),
  description: z.string().default(''),
  type: BlueprintType.default('autonomous'),
  status: z.enum(['active', 'inactive']).default('active'),
  /** Who may list it. Where it runs is a matter of `demands.tags`. */
  tags: z.array(z.string()).default([]),
  parameters_schema: orNull(JsonObject),
  output_schema: JsonObject.nullish(),
  system_prompt: z.string().nullish(),
  mcp_servers: z.record(z.string(), JsonObject).nullish(),
  capabilities: z.array(z.string()).nullish(),
  skills: z.array(z.string()).nullish(),
  demands: Demands.nullish(),
  script: z.string().nullish(),
  command: z.string().nullish(),
  created_at: z.string().nullish(),
  modified_at: z.string().nullish(),
  // Only our own coordinator sends the rest.
  permissions: Permissions.nullish(),
  timeout_seconds: z.number().positive().nullish(),
  /** Where the script lies on the coordinator's machine. */
  script_path: z.string().nullish(),
  /** Why its files cannot be used. It is then inactive. */
  problem: z.object({ path: z.string(), cause: z.string() }).nullish(),
});
export type Blueprint = z.output<typeof Blueprint>;
