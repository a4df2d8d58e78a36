import { clip, countOf, maskUrlPasswords } from '@quarterdeck/base';
import { ok, type Outcome, type ToolContext } from '@quarterdeck/mcp-core';
import type { Services } from '../services.js';
import { isRequired } from '../services/parameters.js';
import type { RolesReply, RolesRequest } from '../tools/list-agent-roles.js';

export async function listRoles(
  { project: wanted }: RolesRequest,
  { services: { agents, projects }, signal }: ToolContext<Services>,
): Promise<Outcome<RolesReply>> {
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
}
