import path from 'node:path';
import type { AgentCommand } from '../executor.js';
import { presetOf } from '../presets/index.js';
import type { ProcessGroups } from '../processes/process-groups.js';
import { furnishHome } from './agent-home.js';
import { Bubblewrap } from './bubblewrap.js';
import type { Machine } from './machine.js';
import { modelHostsOf, rulesOf } from './rules.js';
import { Sandbox, type SandboxPlan } from './sandbox.js';

/** A sandbox in which this agent can start and sign in. Nothing may be running with the same state. */
export async function sandboxForAgent(agent: AgentCommand, plan: SandboxPlan): Promise<Sandbox> {
  const preset = presetOf(agent);
  const state = preset?.state ?? [];
  const sandbox = new Sandbox({
    ...plan,
    programs: [agent.command, ...plan.programs],
    withheld: state.flatMap(({ variable }) => variable ?? []),
    readOnlyInHome: state.flatMap(({ folder, readOnlyWith }) => (readOnlyWith ? folder : [])),
    isNesting: preset?.nestsSandbox,
  });
  if (preset) await furnishHome(sandbox.home, preset, { ...plan.machine.env, ...agent.env });
  return sandbox;
}

/** The sandbox of an agent's profile, for the doctor's trial in an empty folder. */
export async function sandboxForTrial(
  agent: AgentCommand,
  { machine, groups, cwd }: { machine: Machine; groups: ProcessGroups; cwd: string },
): Promise<Sandbox> {
  return sandboxForAgent(agent, {
    machine,
    groups,
    bubblewrap: await Bubblewrap.on(machine),
    rules: rulesOf(agent.sandbox ? [agent.sandbox] : [], modelHostsOf(agent, machine.env), {}, machine.env),
    folder: cwd,
    project: cwd,
    mounts: [{ kind: 'write', path: cwd }],
    state: path.join(cwd, '../state'),
    keepsTemporary: false,
    programs: [],
    onBlocked: () => undefined,
  });
}
