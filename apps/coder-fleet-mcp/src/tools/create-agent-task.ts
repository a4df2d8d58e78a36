import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Agent } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { creationOptions, newAgent, ProjectName } from './shared/creation.js';

const Input = z.object({ ...newAgent, project: ProjectName, ...creationOptions });

const Output = z.object({ agent: Agent });

export type CreationRequest = z.output<typeof Input>;
export type CreationReply = z.input<typeof Output>;

export const createAgentTask = defineTool({
  name: 'create_agent_task',
  title: 'Create an agent',
  description:
    'Creates a Coder workspace with a coding agent and gives it a task. See list_agent_projects and list_agent_roles.',
  input: Input,
  output: Output,
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  cli: { positional: ['name', 'project', 'task'] },
  handler: (input, context) => context.services.replies.createOne(input, context),
});
