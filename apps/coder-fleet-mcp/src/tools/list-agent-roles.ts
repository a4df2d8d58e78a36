import { READS } from '@quarterdeck/mcp-core';
import { table } from '@quarterdeck/terminal';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { ProjectName } from './shared/creation.js';

const Role = z.object({
  id: z.string(),
  name: z.string(),
  project_id: z.string(),
  project_name: z.string(),
  default: z.boolean(),
  description: z.string().optional(),
  /** Names alone: a preset's values can be credentials. */
  sets: z.array(z.string()),
});

const Parameter = z.object({
  name: z.string(),
  type: z.string(),
  required: z.boolean(),
  options: z.array(z.string()),
  description: z.string().optional(),
});

const Model = z.object({
  name: z.string(),
  display_name: z.string().optional(),
  default: z.boolean(),
  efforts: z.array(z.string()),
});

const Input = z.object({ project: ProjectName });

const Output = z.object({
  project_name: z.string(),
  roles: z.array(Role),
  total_count: z.int(),
  parameters: z.array(Parameter),
  models: z.array(Model).optional(),
});

export type RolesRequest = z.output<typeof Input>;
export type RolesReply = z.input<typeof Output>;

export const listAgentRoles = defineTool({
  name: 'list_agent_roles',
  title: "List a project's roles",
  description: "A project's roles (Coder presets), and the parameters and models that it takes.",
  input: Input,
  output: Output,
  annotations: READS,
  cli: {
    view: ({ roles, parameters, models = [] }) => [
      table(roles, [
        { field: 'name', heading: 'role' },
        { field: 'default', value: (role) => role.default || null },
        'description',
        'sets',
      ]),
      table(parameters, [
        { field: 'name', heading: 'parameter' },
        'type',
        'required',
        'options',
        'description',
      ]),
      table(models, [
        { field: 'name', heading: 'model' },
        { field: 'default', value: (model) => model.default || null },
        'efforts',
      ]),
    ],
  },
  handler: (input, context) => context.services.replies.listRoles(input, context),
});
