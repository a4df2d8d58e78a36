import { createHash } from 'node:crypto';
import { AppError } from '@quarterdeck/base';
import type { LogEntry } from '../repositories/conversation.js';

interface Position {
  id: number;
  /** Of the entry's text: a task's last entry grows while the agent writes. */
  digest: string;
  /** Of the entry before it, which no longer changes and so tells one log from the next. */
  anchor?: string;
  isAnotherLog: boolean;
}

const START = -1;

const digestOf = (text: string): string => createHash('sha256').update(text).digest('hex').slice(0, 8);

function anchorOf(log: LogEntry[], id: number): string | undefined {
  const before = log.find((entry) => entry.id === id - 1);
  return before && digestOf(before.time ?? before.content);
}

export function cursorAt(logId: string, log: LogEntry[], entry: LogEntry | undefined): string {
  const anchor = entry && anchorOf(log, entry.id);
  return `${digestOf(logId)}.${entry?.id ?? START}.${digestOf(entry?.content ?? '')}${anchor ? `.${anchor}` : ''}`;
}

export function parseCursor(cursor: string, logId: string): Position {
  const [, log, id, digest, anchor] = /^(\w{8})\.(-?\d+)\.(\w{8})(?:\.(\w{8}))?$/.exec(cursor.trim()) ?? [];
  if (!digest) {
    throw new AppError('invalid_input', 'This is no cursor of get_agent_logs.', {
      hint: 'Pass the cursor of an earlier reply unchanged, or leave it out.',
    });
  }
  const isAnotherLog = log !== digestOf(logId);
  return { id: isAnotherLog ? START : Number(id), digest, anchor, isAnotherLog };
}

/** Newest first, as the log is. */
export function entriesAfter(
  log: LogEntry[],
  position: Position,
): { newer: LogEntry[]; isAnotherLog: boolean } {
  // A task's terminal counts from zero again after a restart.
  const anchor = anchorOf(log, position.id);
  const isRecounted =
    (log[0] && log[0].id < position.id) || (anchor && position.anchor && anchor !== position.anchor);
  if (position.isAnotherLog || isRecounted) return { newer: log, isAnotherLog: true };
  const isNew = ({ id, content }: LogEntry): boolean =>
    id > position.id || (id === position.id && digestOf(content) !== position.digest);
  return { newer: log.filter(isNew), isAnotherLog: false };
}
