import * as z from 'zod';
import { orNull } from './json.js';

/** A row of `GET /runners`. */
export const Runner = z.object({
  runner_id: z.string(),
  hostname: orNull(z.string()),
  status: orNull(z.string()),
  registered_at: orNull(z.string()),
});
export type Runner = z.output<typeof Runner>;
