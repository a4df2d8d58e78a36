import * as z from 'zod';
import { Demands } from './demands.js';
import { JsonObject, orNull } from './json.js';
import { Permissions } from './rights.js';
import { SandboxRules } from './sandbox.js';
import { Preparation } from './worktree.js';

export const BlueprintType = z.enum(['autonomous', 'procedural']);

/** What a runner fills in a blueprint's prompt and servers: the session's id, and by two names its facade's URL. */
export const RUNNER_PLACEHOLDER =
  /\$\{(?:AGENT_SESSION_ID|runner\.orchestrator_mcp_url|AGENT_ORCHESTRATOR_MCP_URL)\}/g;

/** A blueprint's prompt and servers, where `$$` stands for a `$` that opens no placeholder. */
export const Templates = z.object({
  system_prompt: z.string().nullish(),
  mcp_servers: z.record(z.string(), JsonObject).nullish(),
});
export type Templates = z.output<typeof Templates>;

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
  sandbox: SandboxRules.nullish(),
  timeout_seconds: z.number().positive().nullish(),
  ...Preparation.shape,
  /** Where the script lies on the coordinator's machine. */
  script_path: z.string().nullish(),
  /** The same for the scripts that its capabilities offer to the agent. */
  capability_scripts: z.array(z.string()).nullish(),
  /** For a runner, if a caller's text in the prompt or the servers reads like a placeholder that runners fill. */
  templates: Templates.nullish(),
  /** Why its files cannot be used. It is then inactive. */
  problem: z.object({ path: z.string(), cause: z.string() }).nullish(),
});
export type Blueprint = z.output<typeof Blueprint>;
