import * as z from 'zod';

/** @limit A reply's text, and also its structure. A tool pages before that; any other cut makes the reply a warning. */
export const MAX_REPLY_BYTES = 40_000;
/** What a tool's list or text may take of that, leaving room for the message and other fields. */
export const PAGE_BYTES = 32_000;

export function jsonBytes(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(value) ?? '');
}

/** How many of the leading items fit into one reply. It is at least one, so that paging always advances. */
export function countThatFits(items: readonly unknown[], maxBytes = PAGE_BYTES): number {
  if (jsonBytes(items) <= maxBytes) return items.length;
  let bytes = 0;
  const firstOver = items.findIndex((item) => (bytes += jsonBytes(item) + 1) > maxBytes);
  return firstOver === -1 ? items.length : Math.max(1, firstOver);
}

export function itemsThatFit<Item>(items: readonly Item[], maxBytes = PAGE_BYTES): Item[] {
  return items.slice(0, countThatFits(items, maxBytes));
}

/** Spread into a list tool's input. */
export function pageInput(
  defaultLimit = 100,
  maxLimit = 500,
): {
  limit: z.ZodDefault<z.ZodInt>;
  offset: z.ZodDefault<z.ZodInt>;
} {
  return { limit: z.int().min(1).max(maxLimit).default(defaultLimit), offset: z.int().min(0).default(0) };
}

/** Spread into a list tool's output. */
export const pageOutput = { total_count: z.int(), next_offset: z.int().optional() };

interface Page<Item> {
  items: Item[];
  /** The fields of `pageOutput`. */
  position: { total_count: number; next_offset?: number };
  /** Append to the message: it says how to get the rest, and is empty when there is none. */
  note: string;
}

/** One page of a whole list, bounded by count and by size. */
export function pageOf<Item>(
  all: readonly Item[],
  { offset, limit }: { offset: number; limit: number },
): Page<Item> {
  return fitPage(all.slice(offset, offset + limit), { offset, total: all.length });
}

/** The same for rows that a backend has already cut out of `total`. */
export function fitPage<Item>(
  rows: readonly Item[],
  { offset, total }: { offset: number; total: number },
  maxBytes = PAGE_BYTES,
): Page<Item> {
  const items = itemsThatFit(rows, maxBytes);
  const end = offset + items.length;
  if (items.length === 0 || end >= total) {
    const note = items.length === 0 && total > 0 ? ` Offset ${offset} is past the end.` : '';
    return { items, position: { total_count: total }, note };
  }
  return {
    items,
    position: { total_count: total, next_offset: end },
    note: ` Showing ${offset + 1} to ${end}; pass offset ${end} for more.`,
  };
}

/** A part of a long text, starting at a character offset. No character is split. */
export function pageOfText(
  text: string,
  offset = 0,
  maxBytes = PAGE_BYTES,
): { text: string; next_offset?: number; note: string } {
  let part = text.slice(offset, offset + maxBytes);
  for (let bytes = jsonBytes(part); bytes > maxBytes && part.length > 2; bytes = jsonBytes(part)) {
    part = part.slice(0, Math.max(2, Math.floor((part.length * maxBytes) / bytes) - 1));
  }
  if (offset + part.length >= text.length) return { text: part, note: '' };
  part = part.replace(/[\ud800-\udbff]$/, '');
  const end = offset + part.length;
  const note = ` Showing characters ${offset} to ${end} of ${text.length}; pass offset ${end} for more.`;
  return { text: part, next_offset: end, note };
}
