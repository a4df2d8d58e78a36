import { useState } from 'react';
import { type OpeningCall, rangeOf } from '../model/opening-call.js';
import { warningIn } from '../model/reply.js';
import type { Attempt } from '../platform.js';
import { readTool } from './calls.js';
import { type Answer, type PollOptions, type Reading, usePolling } from './polling.js';

const PAGE_SIZE = 100;

/** The `data` of a read-only tool, kept current while the tab is visible. */
export function useRead<Data>(
  server: string,
  tool: string,
  args: object = {},
  options?: PollOptions<Data>,
): Reading<Data> {
  return usePolling([server, tool, args], (attempt) => readTool(attempt, server, tool, args), options);
}

interface Listed<Row> {
  rows: Row[];
  total: number;
  hasMore: boolean;
}

export type List<Row> = Reading<Listed<Row>> & { showMore: () => void };

interface ListOptions<Row> extends PollOptions<Listed<Row>> {
  atFirst?: number;
  pageSize?: number;
  /** The list starts as this call's reply, and keeps its offset and limit. Its filters belong in `args`. */
  call?: OpeningCall;
}

type Page<Row> = Record<string, Row[]> & { total_count: number; next_offset?: number | null };

function listedOf<Row>(pages: Page<Row>[], field: string): Listed<Row> {
  const { total_count, next_offset } = pages.at(-1)!;
  return { rows: pages.flatMap((page) => page[field]!), total: total_count, hasMore: next_offset != null };
}

/** The rows under `field` of a tool that pages by `offset` and `limit`: `atFirst` of them, and more on request. */
export function useList<Row>(
  server: string,
  tool: string,
  field: string,
  args: object = {},
  { atFirst = PAGE_SIZE, pageSize = PAGE_SIZE, call, ...options }: ListOptions<Row> = {},
): List<Row> {
  const asked = rangeOf(call);
  const filter = JSON.stringify([server, tool, args]);
  const [more, setMore] = useState<{ filter: string; end: number }>();
  const isExtended = more?.filter === filter;
  const end = isExtended ? more.end : asked.offset + (asked.limit ?? atFirst);

  async function read(attempt: Attempt): Promise<Answer<Listed<Row>>> {
    const pages: Answer<Page<Row>>[] = [];
    let offset: number | undefined = asked.offset;
    while (offset !== undefined && offset < end) {
      const limit: number = asked.limit ? Math.min(pageSize, end - offset) : pageSize;
      const page: Answer<Page<Row>> = await readTool(attempt, server, tool, { ...args, offset, limit });
      pages.push(page);
      offset = page.data.next_offset ?? undefined;
    }
    return {
      data: listedOf(
        pages.map(({ data }) => data),
        field,
      ),
      warning: pages.find(({ warning }) => warning)?.warning,
      readAt: Math.min(...pages.map(({ readAt }) => readAt)),
      refreshInMs: pages.at(-1)!.refreshInMs,
    };
  }

  const keepsPrevious = isExtended || options.keepsPrevious;
  const initial = call && {
    data: listedOf([call.reply.data as Page<Row>], field),
    warning: warningIn(call.reply),
  };
  return {
    ...usePolling([server, tool, args, asked.offset, end], read, { ...options, keepsPrevious, initial }),
    showMore: () => setMore({ filter, end: end + pageSize }),
  };
}
