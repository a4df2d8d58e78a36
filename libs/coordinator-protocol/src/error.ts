import { ERROR_CODES } from '@quarterdeck/base';
import * as z from 'zod';

/** The `error` that our own coordinator sends beside `detail`, so that a client need not guess from the status. */
export const CoordinatorError = z.object({
  code: z.enum(ERROR_CODES),
  message: z.string(),
  hint: z.string(),
  /** A finer cause, such as `unknown_agent`. */
  reason: z.string().optional(),
});
export type CoordinatorError = z.output<typeof CoordinatorError>;
