import { pageInput, pageOutput, READS } from '@quarterdeck/mcp-core';
import { table } from '@quarterdeck/terminal';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';

const Project = z.object({
  id: z.string(),
  name: z.string(),
  template_name: z.string(),
  organization: z.string().nullable(),
  description: z.string(),
  required_parameters: z.array(z.string()),
});

const Input = z.object(pageInput(50));

const Output = z.object({ projects: z.array(Project), ...pageOutput });

export type ProjectsRequest = z.output<typeof Input>;
export type ProjectsReply = z.input<typeof Output>;

export const listAgentProjects = defineTool({
  name: 'list_agent_projects',
  title: 'List projects',
  description: 'The Coder templates that agents can be created from, with the parameters that each requires.',
  input: Input,
  output: Output,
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
  handler: (input, context) => context.services.replies.listProjects(input, context),
});
