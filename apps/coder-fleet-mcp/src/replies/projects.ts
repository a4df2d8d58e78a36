import { clip, countOf } from '@quarterdeck/base';
import { fitPage, ok, type Outcome, type ToolContext, warning } from '@quarterdeck/mcp-core';
import pLimit from 'p-limit';
import type { Services } from '../services.js';
import { byName } from '../services/directory.js';
import { Offers } from '../services/offers.js';
import { isRequired } from '../services/parameters.js';
import type { ProjectsReply, ProjectsRequest } from '../tools/list-agent-projects.js';

export async function listProjects(
  { limit, offset }: ProjectsRequest,
  { services, signal }: ToolContext<Services>,
): Promise<Outcome<ProjectsReply>> {
  const { projects } = services;
  const offers = new Offers(services, signal);
  const templates = await Promise.all(
    (await projects.list(signal)).map(async (project) => ({
      project,
      ...(await offers.inOrganization(project.organization_id)),
      suits: await offers.suits(project),
    })),
  );
  const all = templates
    .filter(({ suits }) => suits)
    .sort((a, b) => byName.compare(a.project.name, b.project.name));
  const rows = await pLimit(8).map(all.slice(offset, offset + limit), async ({ project, kind = 'chat' }) => ({
    id: project.id,
    name: project.display_name ?? project.name,
    template_name: project.name,
    organization: project.organization_name ?? null,
    description: clip(project.description ?? '', 300),
    required_parameters: (await projects.parameters(project, signal))
      .filter((parameter) => isRequired(parameter, kind))
      .map(({ name }) => name),
  }));
  const { items, position, note } = fitPage(rows, { offset, total: all.length });
  const message =
    all.length > 0
      ? `${countOf(all.length, 'project')}.`
      : 'No template that you may use can hold an agent. Ask a Coder administrator for one.';
  const refusal = all.find(({ kind }) => !kind)?.refusal;
  const data = { projects: items, ...position };
  return refusal
    ? warning(`${message}${note} ${refusal.message} ${refusal.hint}`, data)
    : ok(message + note, data);
}
