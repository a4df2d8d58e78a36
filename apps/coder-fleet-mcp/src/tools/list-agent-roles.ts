import { clip, countOf, maskUrlPasswords } from '@quarterdeck/base';
import { ok, READS } from '@quarterdeck/mcp-core';
import { table } from '@quarterdeck/terminal';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { isRequired } from '../services/parameters.js';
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

export const listAgentRoles = defineTool({
  name: 'list_agent_roles',
  title: "List a project's roles",
  description: "A project's roles (Coder presets), and the parameters and models that it takes.",
  input: z.object({ project: ProjectName }),
  output: z.object({
    project_name: z.string(),
    roles: z.array(Role),
    total_count: z.int(),
    parameters: z.array(Parameter),
    models: z.array(Model).optional(),
  }),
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
  async handler({ project: wanted }, { services: { agents, projects }, signal }) {
    const project = await projects.get(wanted, signal);
    const [roles, parameters, { kind = 'chat', models }] = await Promise.all([
      projects.roles(project.active_version_id, signal),
      projects.parameters(project, signal),
      agents.offerIn(project.organization_id, signal),
    ]);
    const usual = await projects.role(project, undefined, signal);
    const project_name = project.display_name ?? project.name;
    return ok(`"${project_name}" has ${countOf(roles.length, 'role')}.`, {
      project_name,
      roles: roles.map(({ id, name, description, parameters }) => ({
        id,
        name,
        project_id: project.id,
        project_name,
        default: id === usual?.id,
        description,
        sets: [...parameters.keys()],
      })),
      total_count: roles.length,
      parameters: parameters.map((parameter) => ({
        name: parameter.name,
        type: parameter.type ?? 'string',
        required: isRequired(parameter, kind),
        options: parameter.options.map(({ value }) => maskUrlPasswords(value)),
        description: parameter.description && clip(parameter.description, 200),
      })),
      models: models?.map(({ model, display_name, is_default = false, reasoning_efforts }) => ({
        name: model,
        display_name,
        default: is_default,
        efforts: reasoning_efforts,
      })),
    });
  },
});
