import { clip, countOf } from '@quarterdeck/base';
import { fitPage, ok, pageInput, pageOutput, READS, warning } from '@quarterdeck/mcp-core';
import { table } from '@quarterdeck/terminal';
import pLimit from 'p-limit';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { byName } from '../services/directory.js';
import { Offers } from '../services/offers.js';
import { isRequired } from '../services/parameters.js';

const Project = z.object({
  id: z.string(),
  name: z.string(),
  template_name: z.string(),
  organization: z.string().nullable(),
  description: z.string(),
  required_parameters: z.array(z.string()),
});

export const listAgentProjects = defineTool({
  name: 'list_agent_projects',
  title: 'List projects',
  description: 'The Coder templates that agents can be created from, with the parameters that each requires.',
  input: z.object(pageInput(50)),
  output: z.object({ projects: z.array(Project), ...pageOutput }),
  annotations: READS,
  cli: {
    view: ({ projects }) => [
      table(projects, [
        'name',
        { field: 'template_name', heading: 'template', kind: 'plain', minor: true },
        { field: 'organization', kind: 'plain', minor: true },
        { field: 'required_parameters', heading: 'requires', kind: 'plain' },
        'description',
      ]),
    ],
  },
  async handler({ limit, offset }, { services, signal }) {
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
    const rows = await pLimit(8).map(
      all.slice(offset, offset + limit),
      async ({ project, kind = 'chat' }) => ({
        id: project.id,
        name: project.display_name ?? project.name,
        template_name: project.name,
        organization: project.organization_name ?? null,
        description: clip(project.description ?? '', 300),
        required_parameters: (await projects.parameters(project, signal))
          .filter((parameter) => isRequired(parameter, kind))
          .map(({ name }) => name),
      }),
    );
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
  },
});
