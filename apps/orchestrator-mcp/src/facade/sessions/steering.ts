import * as z from 'zod';

/** What a start sets for its session, and a resume may change. */
export const Steering = z.object({
  model: z.string().trim().max(200).optional(),
  effort: z.string().trim().max(200).optional(),
  ask: z.boolean().optional(),
  max_cost_usd: z.number().positive().optional(),
  max_tokens: z.int().min(1).optional(),
});
