import { jsonBytes, PAGE_BYTES, pageOfText, ToolError } from '@quarterdeck/mcp-core';
import type { LogEntry } from '../repositories/conversation.js';
import type { Directory } from './directory.js';
import { isStateRefusal, notReady } from './messenger.js';

export interface LogRequest {
  page: number;
  pageSize: number;
  /** Selects one entry in place of a page. Unlike a page's number, it holds while the log grows. */
  entryId?: number;
  offset: number;
}

type FittedEntry = LogEntry & { next_offset?: number };

export interface LogPage {
  name: string;
  entries: FittedEntry[];
  /** Null for a long chat: Coder does not count messages. */
  total: number | null;
  hasOlder: boolean;
  isSnapshot: boolean;
}

/** What an entry takes besides its content. */
const ENTRY_OVERHEAD_BYTES = 110;

/** Shares a reply's room among the entries: short ones stay whole, and long ones split the rest. */
export function fitEntries(entries: LogEntry[], offset: number): FittedEntry[] {
  const fitted: FittedEntry[] = entries.map((entry) => ({ ...entry }));
  let room = PAGE_BYTES - entries.length * ENTRY_OVERHEAD_BYTES;
  const shortestFirst = fitted
    .map((entry) => ({ entry, bytes: jsonBytes(entry.content) }))
    .sort((a, b) => a.bytes - b.bytes);
  shortestFirst.forEach(({ entry }, index) => {
    const { text, next_offset } = pageOfText(
      entry.content,
      offset,
      Math.floor(room / (entries.length - index)),
    );
    Object.assign(entry, { content: text }, next_offset !== undefined && { next_offset });
    room -= jsonBytes(text);
  });
  return fitted;
}

export class LogReader {
  constructor(
    private readonly directory: Pick<Directory, 'require'>,
    /** Runs before a text is cut, since half a secret would not be recognised afterwards. */
    private readonly clean: (text: string) => string,
  ) {}

  async read(
    name: string,
    { page, pageSize, entryId, offset }: LogRequest,
    signal: AbortSignal,
  ): Promise<LogPage> {
    if (offset > 0 && entryId === undefined && pageSize > 1) {
      throw new ToolError('invalid_input', 'offset counts characters within one entry.', {
        hint: 'Pass entry_id with it, or use page for older entries.',
      });
    }
    const record = await this.directory.require(name, signal);
    const isEnough = (entries: LogEntry[]): boolean =>
      entryId === undefined ? entries.length > page * pageSize : entries.some(({ id }) => id <= entryId);
    const { entries, isComplete, isSnapshot } = await record.conversation
      .readLog(isEnough, signal)
      .catch((error: unknown) => {
        throw isStateRefusal(record, error)
          ? notReady(record, "A task's log cannot be read in this state.")
          : error;
      });

    const start =
      entryId === undefined ? (page - 1) * pageSize : entries.findIndex(({ id }) => id === entryId);
    if (start === -1) {
      throw new ToolError('not_found', `The log of "${name}" has no entry ${entryId}.`, {
        hint: 'Leave entry_id out to see the ids.',
      });
    }
    const end = start + (entryId === undefined ? pageSize : 1);
    const selected = entries
      .slice(start, end)
      .map((entry) => ({ ...entry, content: this.clean(entry.content) }));
    return {
      name: record.workspace.name,
      entries: fitEntries(selected, offset),
      total: isComplete ? entries.length : null,
      hasOlder: !isComplete || end < entries.length,
      isSnapshot,
    };
  }
}
