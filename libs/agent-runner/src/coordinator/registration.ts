import { createHash } from 'node:crypto';
import os from 'node:os';
import type { Settings } from '@quarterdeck/base';
import { API_LEVEL, type Registration } from '@quarterdeck/coordinator-protocol';
import { DEFAULT_PROFILE } from '../agents/profiles.js';
import type { AgentCommand } from '../executor.js';
import { RUNNER_SETTINGS } from '../settings.js';
import type { Executors } from '../turn/executors.js';

/** What a runner tells the coordinator about itself. */
export function registrationOf(
  settings: Settings,
  slotFolder: string,
  agents: AgentCommand[],
  executors: Executors,
): Registration {
  const types = [...(agents.length > 0 || executors.autonomous ? ['autonomous'] : []), 'procedural'];
  // The coordinator derives the runner's id from this. The agent's own command could hold a secret.
  const command = `quarterdeck-${createHash('sha256').update(slotFolder).digest('hex').slice(0, 12)}`;
  return {
    hostname: settings.get(RUNNER_SETTINGS.hostname) ?? os.hostname(),
    project_dir: settings.get(RUNNER_SETTINGS.projectDir) ?? process.cwd(),
    executor_profile: DEFAULT_PROFILE,
    executor: { type: types[0], command },
    executor_types: types,
    profiles: agents
      .filter(({ name }) => name !== DEFAULT_PROFILE)
      .map(({ name, description }) => ({ name, description })),
    tags: settings.get(RUNNER_SETTINGS.tags),
    require_matching_tags: settings.get(RUNNER_SETTINGS.requireTags),
    max_runs: settings.get(RUNNER_SETTINGS.maxRuns),
    api_level: API_LEVEL,
  };
}
