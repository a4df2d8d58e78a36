import { randomUUID } from 'node:crypto';
import { type Environment, isRecord } from '@quarterdeck/base';
import { findBin } from '@quarterdeck/mcp-core';
import { runBin } from '../run-bin.js';
import type { Launcher } from './launcher.js';

const TIMEOUT_MS = 60_000;

/** The state that `orchestrator-mcp local VERB` prints. It has no fields if the verb broke. */
async function runLocalVerb(
  { root, env }: Launcher,
  verb: 'status' | 'stop',
): Promise<Record<string, unknown>> {
  const bin = findBin(root, 'orchestrator-mcp');
  const { printed } = await runBin(bin, ['local', verb, '--json'], { env, timeout: TIMEOUT_MS });
  return isRecord(printed) ? printed : {};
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
