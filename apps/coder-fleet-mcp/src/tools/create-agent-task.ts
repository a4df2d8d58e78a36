import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Agent } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { creationOptions, creationOutcome, limitsFor, newAgent, ProjectName } from './shared/creation.js';

export const createAgentTask = defineTool({
  name: 'create_agent_task',
  title: 'Create an agent',
  description:
    'Creates a Coder workspace with a coding agent and gives it a task. See list_agent_projects and list_agent_roles.',
  input: z.object({ ...newAgent, project: ProjectName, ...creationOptions }),
  output: z.object({ agent: Agent }),
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  cli: { positional: ['name', 'project', 'task'] },
  async handler(request, { services, ...call }) {
    const { creator, directory, waiter } = services;
    const creation = await creator.create(request, limitsFor(services, call.signal), { ...call, directory });
    const [watched] = request.wait ? await waiter.untilWorking([creation.agent.name], call) : [];
    return creationOutcome(creation, watched);
  },
});
