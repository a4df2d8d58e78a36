import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { ServiceContext } from '@quarterdeck/base';
import type { AgentProbe } from '../acp/probe.js';
import type { AgentCommand, TurnContext } from '../executor.js';
import { type ProcessGroup, ProcessGroups } from '../processes/process-groups.js';
import { RunRedactor } from '../turn/run-redactor.js';
import { inheritedEnvironment } from './environment.js';

/** An agent that was sent no prompt has nothing to save. */
const GRACE_MS = 1000;

/**
 * Starts an agent as a run would, and ends it with all that it started. It works in an empty folder,
 * since in a project an agent would run that project's hooks and MCP servers.
 */
export async function startOnTrial(
  agent: AgentCommand,
  { settings, redactor }: ServiceContext,
  signal: AbortSignal,
  limitMs: number,
): Promise<AgentProbe> {
  const { probeAgent } = await import('../acp/probe.js');
  const environment = inheritedEnvironment(settings);
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'quarterdeck-doctor-'));
  const cwd = path.join(folder, 'project');
  const starts: Promise<ProcessGroup>[] = [];
  const spawn: TurnContext['spawn'] = async (command, env) => {
    signal.throwIfAborted();
    const start = new ProcessGroups(folder, GRACE_MS).start(command, cwd, {
      ...environment,
      PWD: cwd,
      ...env,
    });
    starts.push(start);
    return (await start).child;
  };
  const endAll = (): Promise<unknown> =>
    Promise.allSettled(
      starts.map(async (start) => {
        const group = await start;
        group.adoptDescendants();
        await group.end();
      }),
    );
  // After Ctrl+C nobody waits for the probe to notice.
  const onAbort = (): void => void endAll();
  signal.addEventListener('abort', onAbort);
  try {
    fs.mkdirSync(cwd);
    const where = { cwd, spawn, signal, environment, redactor: new RunRedactor(redactor, randomUUID()) };
    return await probeAgent(agent, where, limitMs);
  } finally {
    signal.removeEventListener('abort', onAbort);
    await endAll();
    fs.rmSync(folder, { recursive: true, force: true });
  }
}
