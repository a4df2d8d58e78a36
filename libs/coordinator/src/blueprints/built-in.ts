import type { AgentProfile, Blueprint, RunnerAgent } from '@quarterdeck/coordinator-protocol';

/** The runner implements this command itself. */
export const PROJECT_SUMMARY_COMMAND = 'builtin:project-summary';

/** A blueprint that has no file, and so no dates. */
export function blueprintOf(fields: Pick<Blueprint, 'name' | 'description'> & Partial<Blueprint>): Blueprint {
  return {
    type: 'autonomous',
    status: 'active',
    tags: [],
    capabilities: [],
    parameters_schema: null,
    created_at: '',
    modified_at: '',
    ...fields,
  };
}

const delegating = (): Partial<Blueprint> => ({ mcp_servers: { orchestrator: { ref: 'orchestrator' } } });

/** These blueprints serve until the agents folder holds a blueprint. */
export function builtInBlueprints(): Blueprint[] {
  return [
    blueprintOf({
      name: 'general',
      description: 'Does any task given as a prompt, in the project folder. It can delegate to other agents.',
      ...delegating(),
    }),
    blueprintOf({
      name: 'project-summary',
      description: 'Summarises the project folder: its files, languages and git state. It needs no model.',
      type: 'procedural',
      command: PROJECT_SUMMARY_COMMAND,
      parameters_schema: { type: 'object', properties: {} },
    }),
  ];
}

export function profileBlueprint({ name, description }: AgentProfile): Blueprint {
  return blueprintOf({ name, description, demands: { executor_profile: name }, ...delegating() });
}

export function runnerAgentBlueprint(agent: RunnerAgent): Blueprint {
  return blueprintOf({
    ...agent,
    type: 'procedural',
    description: agent.description ?? '',
    parameters_schema: agent.parameters_schema ?? null,
  });
}
