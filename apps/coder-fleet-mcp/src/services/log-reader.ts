import { AppError, type Redactor } from '@quarterdeck/base';
import { PAGE_BYTES } from '@quarterdeck/mcp-core';
import type { LOG_SOURCES } from '../agent.js';
import type { AgentRecord, Log, LogEntry } from '../repositories/conversation.js';
import type { WorkspaceLogs } from '../repositories/workspace-logs.js';
import { cursorAt, entriesAfter, parseCursor } from './log-cursor.js';
import { isStateRefusal, notReady } from './messenger.js';
import { shareRoom } from './share-room.js';

interface LogRequest {
  source: (typeof LOG_SOURCES)[number];
  page: number;
  pageSize: number;
  /** Selects one entry in place of a page. Unlike a page's number, it holds while the log grows. */
  entryId?: number;
  /** Selects what came after an earlier reply. */
  cursor?: string;
  offset: number;
}

type FittedEntry = LogEntry & { next_offset?: number };

interface LogPage {
  entries: FittedEntry[];
  /** Null for a long chat: Coder does not count messages. */
  total: number | null;
  hasOlder: boolean;
  isSnapshot: boolean;
  cursor: string;
  /** With a cursor: more is waiting already. */
  hasNewer?: boolean;
  /** With a cursor: it belongs to an earlier log, so this one is read from its start. */
  isAnotherLog?: boolean;
}

/** What an entry takes besides its content. */
const ENTRY_OVERHEAD_BYTES = 110;

export function fitEntries(entries: LogEntry[], offset: number): FittedEntry[] {
  const room = PAGE_BYTES - entries.length * ENTRY_OVERHEAD_BYTES;
  return shareRoom(
    entries.map(({ content }) => content),
    room,
    offset,
  ).map(({ text, next_offset }, index) => ({
    ...entries[index]!,
    content: text,
    ...(next_offset !== undefined && { next_offset }),
  }));
}

function checkRequest({ page, pageSize, entryId, cursor, offset }: LogRequest): void {
  if (cursor !== undefined && (page > 1 || entryId !== undefined || offset > 0)) {
    throw new AppError('invalid_input', 'cursor does not go with page, entry_id or offset.', {
      hint: 'Pass cursor alone for newer entries.',
    });
  }
  if (offset > 0 && entryId === undefined && pageSize > 1) {
    throw new AppError('invalid_input', 'offset counts characters within one entry.', {
      hint: 'Pass entry_id with it, or use page for older entries.',
    });
  }
}

export class LogReader {
  constructor(
    private readonly workspaceLogs: Pick<WorkspaceLogs, 'build' | 'startup'>,
    private readonly redactor: Redactor,
  ) {}

  async read(record: AgentRecord, request: LogRequest, signal: AbortSignal): Promise<LogPage> {
    checkRequest(request);
    const { source, page, pageSize, entryId, offset } = request;
    const logId =
      source === 'conversation' ? record.conversation.id : `${source} ${record.workspace.latest_build.id}`;
    const after = request.cursor === undefined ? undefined : parseCursor(request.cursor, logId);
    const oldestWanted = entryId ?? after?.id;
    const isEnough = (entries: LogEntry[]): boolean =>
      oldestWanted === undefined
        ? entries.length > page * pageSize
        : entries.some(({ id }) => id <= oldestWanted);
    const { entries, isComplete, isSnapshot } = await this.open(record, source, isEnough, signal);
    // Entries are masked before they are paged, since half a secret would not be recognised.
    const fit = (selected: LogEntry[]): FittedEntry[] =>
      fitEntries(
        selected.map((entry) => ({ ...entry, content: this.redactor.mask(entry.content) })),
        offset,
      );
    const log = { total: isComplete ? entries.length : null, isSnapshot };

    if (after) {
      const { newer, isAnotherLog } = entriesAfter(entries, after);
      const selected = newer.slice(-pageSize);
      const cursor = cursorAt(logId, entries, selected[0] ?? entries[0]);
      return {
        ...log,
        entries: fit(selected),
        hasOlder: false,
        cursor,
        hasNewer: newer.length > pageSize,
        isAnotherLog,
      };
    }
    const start =
      entryId === undefined ? (page - 1) * pageSize : entries.findIndex(({ id }) => id === entryId);
    if (start === -1) {
      throw new AppError('not_found', `The log of "${record.workspace.name}" has no entry ${entryId}.`, {
        hint: 'Leave entry_id out to see the ids.',
      });
    }
    const end = start + (entryId === undefined ? pageSize : 1);
    return {
      ...log,
      entries: fit(entries.slice(start, end)),
      hasOlder: !isComplete || end < entries.length,
      cursor: cursorAt(logId, entries, entries[start] ?? entries[0]),
    };
  }

  private async open(
    record: AgentRecord,
    source: LogRequest['source'],
    isEnough: (entries: LogEntry[]) => boolean,
    signal: AbortSignal,
  ): Promise<Log> {
    if (source !== 'conversation')
      return {
        entries: await this.workspaceLogs[source](record.workspace, signal),
        isComplete: true,
        isSnapshot: false,
      };
    return record.conversation.readLog(isEnough, signal).catch((error: unknown) => {
      throw isStateRefusal(record, error)
        ? notReady(record, "A task's log cannot be read in this state.")
        : error;
    });
  }
}
