import type { SharedRead } from '@quarterdeck/assistant-wire';
import { useState } from 'react';
import { ApiError, failureOf, type ToolReply } from '../api.js';
import { type Answer, type Attempt, type PollOptions, type Reading, usePolling } from './polling.js';

const PAGE_SIZE = 100;

/** One read that the service shares between tabs. For a `usePolling` that needs several. */
export async function readShared<Data>(
  { ask }: Pick<Attempt, 'ask'>,
  server: string,
  tool: string,
  args: object,
): Promise<Answer<Data>> {
  let reply: ToolReply<Data> & SharedRead;
  do reply = await ask(`/api/reads/${server}/${tool}`, args);
  while (reply.is_on_pace);
  // Somebody else's todo server may not mark its reading tools, and then its answers are not shared.
  if (tool.endsWith('_todos') && reply.error?.code === 'invalid_input') {
    const { refresh_in_ms } = reply;
    reply = {
      ...(await ask<ToolReply<Data>>(`/api/tools/${server}/${tool}`, args)),
      age_ms: 0,
      refresh_in_ms,
    };
  }
  if (reply.is_pending)
    throw new ApiError(`${server} has not answered yet.`, undefined, reply.error?.hint, 'pending');
  if (reply.status === 'error') throw failureOf(reply, server);
  return {
    data: reply.data,
    warning: reply.status === 'warning' ? reply.message : undefined,
    readAt: Date.now() - reply.age_ms,
    refreshInMs: reply.refresh_in_ms,
  };
}

/** The `data` of a read-only tool, kept current while the tab is visible. */
export function useRead<Data>(
  server: string,
  tool: string,
  args: object = {},
  options?: PollOptions<Data>,
): Reading<Data> {
  return usePolling([server, tool, args], (attempt) => readShared(attempt, server, tool, args), options);
}

export interface Listed<Row> {
  rows: Row[];
  total: number;
  hasMore: boolean;
}

export type List<Row> = Reading<Listed<Row>> & { showMore: () => void };

/** The rows under `field` of a tool that pages by `offset` and `limit`: `atFirst` of them, and more on request. */
export function useList<Row>(
  server: string,
  tool: string,
  field: string,
  args: object = {},
  {
    atFirst = PAGE_SIZE,
    pageSize = PAGE_SIZE,
    ...options
  }: PollOptions<Listed<Row>> & { atFirst?: number; pageSize?: number } = {},
): List<Row> {
  const filter = JSON.stringify([server, tool, args]);
  const [more, setMore] = useState<{ filter: string; wanted: number }>();
  const isExtended = more?.filter === filter;
  const wanted = isExtended ? more.wanted : atFirst;

  async function read(attempt: Attempt): Promise<Answer<Listed<Row>>> {
    type Page = Record<string, Row[]> & { total_count: number; next_offset?: number | null };
    const pages: Answer<Page>[] = [];
    let offset: number | undefined = 0;
    while (offset !== undefined && offset < wanted) {
      const page: Answer<Page> = await readShared(attempt, server, tool, {
        ...args,
        offset,
        limit: pageSize,
      });
      pages.push(page);
      offset = page.data.next_offset ?? undefined;
    }
    const last = pages.at(-1)!;
    return {
      data: {
        rows: pages.flatMap(({ data }) => data[field]!),
        total: last.data.total_count,
        hasMore: offset !== undefined,
      },
      warning: pages.find(({ warning }) => warning)?.warning,
      readAt: Math.min(...pages.map(({ readAt }) => readAt)),
      refreshInMs: last.refreshInMs,
    };
  }

  const keepsPrevious = isExtended || options.keepsPrevious;
  return {
    ...usePolling([server, tool, args, wanted], read, { ...options, keepsPrevious }),
    showMore: () => setMore({ filter, wanted: wanted + pageSize }),
  };
}
