import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Environment } from '@quarterdeck/base';
import { findBin } from '@quarterdeck/mcp-core';
import { fieldsOf } from './child.js';
import type { Session } from './session.js';

const TIMEOUT_MS = 60_000;

/** The state that the verb prints, whatever its exit status. It has no fields if the verb broke. */
function local({ root, env }: Session, verb: 'status' | 'stop'): Promise<Record<string, unknown>> {
  const args = [findBin(root, 'orchestrator-mcp'), 'local', verb, '--json'];
  return new Promise((resolve) =>
    execFile(process.execPath, args, { env, timeout: TIMEOUT_MS }, (_, stdout) => resolve(fieldsOf(stdout))),
  );
}

/** What to say about a local coordinator that stays. */
async function stopIfOurs(session: Session, mark: string): Promise<string | undefined> {
  const found = await local(session, 'status');
  const isOurs = found.started_by === mark;
  const { running, pid } = found.running && isOurs ? await local(session, 'stop') : found;
  if (running === false) return undefined;
  if (running !== true)
    return 'The local coordinator may still be running: see `orchestrator-mcp local status`.';
  const stays = `The local coordinator (pid ${String(pid)}) stays`;
  return isOurs
    ? `${stays}: it still has work, and exits once idle. \`orchestrator-mcp local stop --force\` ends it now.`
    : `${stays}: it was not started from here. It exits once idle.`;
}

/**
 * Gives the orchestrator's server a mark, which a local coordinator that it starts inherits.
 * When the session closes, one that bears the mark is stopped.
 */
export function lookAfterLocalCoordinator(session: Session): Environment {
  const mark = `quarterdeck up ${randomUUID()}`;
  session.onClose(async () => {
    const words = await stopIfOurs(session, mark);
    if (words) session.partingWords.push(words);
  });
  return { QUARTERDECK_STARTED_BY: mark };
}
