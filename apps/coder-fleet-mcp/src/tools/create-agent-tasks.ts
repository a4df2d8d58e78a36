import { AppError } from '@quarterdeck/base';
import { changes, fromRows, ok, ResultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { STATUSES, Steering } from '../agent.js';
import { forEachAgent } from '../bulk.js';
import { defineTool } from '../define-tool.js';
import type { Creation } from '../services/creation.js';
import { CreationBatch } from '../services/creation-batch.js';
import { creationOptions, creationOutcome, limitsFor, newAgent, ProjectName } from './shared/creation.js';

export const createAgentTasks = defineTool({
  name: 'create_agent_tasks',
  title: 'Create several agents',
  description:
    "Creates up to 50 agents, each with its own result. An agent's own arguments override the shared ones.",
  input: z.object({
    agents: z
      .array(z.object({ ...newAgent, project: ProjectName.optional() }))
      .min(1)
      .max(50),
    project: ProjectName.optional(),
    role: newAgent.role,
    parameters: newAgent.parameters,
    ...Steering.shape,
    ...creationOptions,
  }),
  output: z.object({ results: z.array(ResultRow.extend({ agent_status: z.enum(STATUSES).optional() })) }),
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
  async handler({ agents, ...shared }, context) {
    const { creator, waiter } = context.services;
    const names = agents.map(({ name }) => name);
    const repeated = names.find(
      (name, index) => names.findIndex((other) => other.toLowerCase() === name.toLowerCase()) < index,
    );
    const withoutProject = shared.project === undefined && agents.find(({ project }) => !project)?.name;
    if (repeated || withoutProject) {
      throw new AppError(
        'invalid_input',
        repeated ? `Two agents are named "${repeated}".` : `"${withoutProject}" has no project.`,
        {
          hint: 'Nothing was created. Give each agent a name of its own, and a project for it or for all.',
        },
      );
    }

    const limits = limitsFor(context.services, context.signal);
    const batch = new CreationBatch();
    const created = new Map<string, Creation>();
    const rows = await forEachAgent(names, context, async (name, call) => {
      const own = agents[names.indexOf(name)]!;
      const request = {
        ...shared,
        ...own,
        project: (own.project ?? shared.project)!,
        parameters: { ...shared.parameters, ...own.parameters },
      };
      const creation = await batch.admit(call, (isTrial) => {
        // The others begin only after a trial, so its chat cannot wait for the build.
        const isWaiting = shared.wait && (!isTrial || agents.length === 1);
        return creator.create({ ...request, wait: isWaiting }, limits, call);
      });
      created.set(name, creation);
      return ok('Created.', {});
    });
    const watched = shared.wait ? await waiter.untilWorking([...created.keys()], context) : [];
    const results = rows.map((row) => {
      const creation = created.get(row.name);
      if (!creation) return row;
      const { data, ...outcome } = creationOutcome(
        creation,
        watched.find(({ name }) => name.toLowerCase() === row.name.toLowerCase()),
      );
      return { ...row, ...outcome, success: outcome.status !== 'error', agent_status: data?.agent.status };
    });
    return fromRows({ results }, { verb: 'Created', noun: 'agent' });
  },
});
