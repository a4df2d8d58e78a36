import { createHash } from 'node:crypto';
import { ToolError } from '@quarterdeck/mcp-core';
import type { LogEntry } from '../repositories/conversation.js';

interface Position {
  id: number;
  /** Of the entry's text: a task's last entry grows while the agent writes. */
  digest: string;
  isAnotherLog: boolean;
}

const START = -1;

const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 8);

export function cursorAt(logId: string, entry: LogEntry | undefined): string {
  return `${digestOf(logId)}.${entry?.id ?? START}.${digestOf(entry?.content ?? '')}`;
}

export function parseCursor(cursor: string, logId: string): Position {
  const [, log, id, digest] = /^(\w{8})\.(-?\d+)\.(\w{8})$/.exec(cursor.trim()) ?? [];
  if (!digest) {
    throw new ToolError('invalid_input', 'This is no cursor of get_agent_logs.', {
      hint: 'Pass the cursor of an earlier reply unchanged, or leave it out.',
    });
  }
  const isAnotherLog = log !== digestOf(logId);
  return { id: isAnotherLog ? START : Number(id), digest, isAnotherLog };
}

/** Newest first, as the log is. */
export function entriesAfter(
  log: LogEntry[],
  position: Position,
): { newer: LogEntry[]; isAnotherLog: boolean } {
  // A task's terminal counts from zero again after a restart.
  if (position.isAnotherLog || (log[0] && log[0].id < position.id)) return { newer: log, isAnotherLog: true };
  const isNew = ({ id, content }: LogEntry): boolean =>
    id > position.id || (id === position.id && digestOf(content) !== position.digest);
  return { newer: log.filter(isNew), isAnotherLog: false };
}
