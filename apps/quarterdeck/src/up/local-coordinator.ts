import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { Environment } from '@quarterdeck/base';
import { findBin } from '@quarterdeck/mcp-core';
import { fieldsOf } from './child.js';
import type { Launcher } from './launcher.js';

const TIMEOUT_MS = 60_000;

/** Runs `orchestrator-mcp local VERB` and gives the state that it prints, whatever its exit status. It has no fields if the verb broke. */
function runLocalVerb({ root, env }: Launcher, verb: 'status' | 'stop'): Promise<Record<string, unknown>> {
  const args = [findBin(root, 'orchestrator-mcp'), 'local', verb, '--json'];
  return new Promise((resolve) =>
    execFile(process.execPath, args, { env, timeout: TIMEOUT_MS }, (_, stdout) => resolve(fieldsOf(stdout))),
  );
}

/** Stops the local coordinator if this run started it. For one that stays, it gives what to tell the user. */
async function stopIfOurs(launcher: Launcher, mark: string): Promise<string | undefined> {
  const found = await runLocalVerb(launcher, 'status');
  const isOurs = found.started_by === mark;
  const { running, pid } = found.running && isOurs ? await runLocalVerb(launcher, 'stop') : found;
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
 * When the launcher closes, one that bears the mark is stopped.
 */
export function trackLocalCoordinator(launcher: Launcher): Environment {
  const mark = `quarterdeck up ${randomUUID()}`;
  launcher.onClose(async () => {
    const note = await stopIfOurs(launcher, mark);
    if (note) launcher.closingNotes.push(note);
  });
  return { QUARTERDECK_STARTED_BY: mark };
}
