import * as z from 'zod';

export const PageNumber = z.int().min(1).max(100_000).default(1);
export const PageSize = z.int().min(1).max(100);

/** Logs and histories page by number, as existing clients expect. */
export const numberedPage = {
  total_count: z.int().nullable(),
  page: z.int(),
  page_size: z.int(),
  has_next_page: z.boolean(),
  has_previous_page: z.boolean(),
};
