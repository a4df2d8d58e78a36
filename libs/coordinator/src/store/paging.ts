import { type AliasedRawBuilder, sql } from 'kysely';

export interface PageRequest {
  limit: number;
  offset: number;
}

export interface PageEnd {
  /** The offset of the next page. It is absent on the last one. */
  next_offset?: number;
}

/**
 * This bounds our memory, and is well within what our client reads.
 * @limit The stored text in one page of runs, sessions or events. The page ends early, with at least one row.
 */
export const MAX_PAGE_BYTES = 24 * 1024 * 1024;

/** A row's size in these text columns. Neither database reads a long value in order to measure it. */
export function bytesIn(...columns: string[]): AliasedRawBuilder<number, 'bytes'> {
  const lengths = columns.map((column) => sql`coalesce(octet_length(${sql.ref(column)}), 0)`);
  return sql<number>`${sql.join(lengths, sql` + `)}`.as('bytes');
}

/** Shortens a page to the rows that fit in `maxBytes`, but to no less than one, and says where it ends. */
export async function fitPage(
  { limit, offset }: PageRequest,
  maxBytes: number,
  readSizes: (page: PageRequest) => Promise<{ bytes: number }[]>,
): Promise<PageRequest & PageEnd> {
  // One row more than was asked for shows whether another page follows.
  const sizes = await readSizes({ limit: limit + 1, offset });
  let total = 0;
  const excess = sizes.findIndex(({ bytes }, index) => (total += bytes) > maxBytes && index > 0);
  const fitting = excess === -1 ? limit : excess;
  return { limit: fitting, offset, next_offset: sizes.length > fitting ? offset + fitting : undefined };
}
