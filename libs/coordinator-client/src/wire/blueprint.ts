import * as z from 'zod';
import { Demands } from './demands.js';
import { JsonObject, orNull } from './json.js';

export const BlueprintType = z.enum(['autonomous', 'procedural']);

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
});
export type Blueprint = z.output<typeof Blueprint>;
