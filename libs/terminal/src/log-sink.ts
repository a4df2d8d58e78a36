import fs from 'node:fs';
import path from 'node:path';
import { checkRegularFile, ensureHome, isRecord, parseJson, type TextSink } from '@quarterdeck/base';
import { CLEAR_LINE, paintFor, type Terminal } from './terminal.js';

/** @limit The audit.log of commands in a terminal. A larger one replaces audit.log.1. */
const MAX_AUDIT_BYTES = 5 * 1024 * 1024;

/** False if the line could not be written. A full file replaces `audit.log.1`, so the two stay bounded. */
function appendAuditLine(home: string, line: string): boolean {
  try {
    const file = path.join(ensureHome(home), 'audit.log');
    checkRegularFile(file);
    const size = fs.statSync(file, { throwIfNoEntry: false })?.size ?? 0;
    if (size + Buffer.byteLength(line) > MAX_AUDIT_BYTES) fs.renameSync(file, `${file}.1`);
    fs.appendFileSync(file, line, { mode: 0o600 });
    return true;
  } catch {
    return false;
  }
}

/**
 * Where a program's log lines go: to stderr. If that is a terminal, audit lines go to `audit.log` in the home
 * folder instead, as long as it can be written, and the other lines are dimmed and replace any progress line.
 */
export function logSinkFor({ stderr, env }: Pick<Terminal, 'stderr' | 'env'>, home: string): TextSink {
  if (!stderr.isTTY) return stderr;
  return {
    write(line) {
      const entry = parseJson(line);
      if (isRecord(entry) && entry.msg === 'audit' && appendAuditLine(home, line)) return;
      stderr.write(CLEAR_LINE + paintFor(stderr, env)('dim', line));
    },
  };
}
