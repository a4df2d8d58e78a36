import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { ServiceContext } from '@quarterdeck/base';
import type { AgentProbe } from '../acp/probe.js';
import type { AgentCommand, TurnContext } from '../executor.js';
import { type ProcessGroup, ProcessGroups } from '../processes/process-groups.js';
import { machineOf } from '../sandbox/machine.js';
import type { Sandbox } from '../sandbox/sandbox.js';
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
  let environment = inheritedEnvironment(settings);
  let sandbox: Sandbox | undefined;
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'quarterdeck-doctor-')));
  const groups = new ProcessGroups(folder, GRACE_MS);
  const cwd = path.join(folder, 'project');
  const starts: Promise<ProcessGroup>[] = [];
  const spawn: TurnContext['spawn'] = async (command, env) => {
    signal.throwIfAborted();
    const start = (sandbox ?? groups).start(command, cwd, {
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
    if (agent.sandbox) {
      const { sandboxForTrial } = await import('../sandbox/agent-sandbox.js');
      sandbox = await sandboxForTrial(agent, { machine: machineOf(settings, environment), groups, cwd });
      environment = sandbox.environment;
    }
    const where = {
      cwd,
      spawn,
      signal,
      environment,
      sandbox,
      redactor: new RunRedactor(redactor, randomUUID()),
    };
    return await probeAgent(agent, where, limitMs);
  } finally {
    signal.removeEventListener('abort', onAbort);
    await endAll();
    fs.rmSync(folder, { recursive: true, force: true });
  }
}
