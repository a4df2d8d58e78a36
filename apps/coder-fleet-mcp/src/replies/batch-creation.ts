import { AppError } from '@quarterdeck/base';
import { fromRows, ok, type Outcome, type ToolContext } from '@quarterdeck/mcp-core';
import { forEachAgent } from '../bulk.js';
import type { Services } from '../services.js';
import type { Creation } from '../services/creation.js';
import { CreationBatch } from '../services/creation-batch.js';
import type { BatchReply, BatchRequest } from '../tools/create-agent-tasks.js';
import { creationOutcome, limitsFor } from './creation.js';

export async function createSeveral(
  { agents, ...shared }: BatchRequest,
  context: ToolContext<Services>,
): Promise<Outcome<BatchReply>> {
  const { creator, waiter } = context.services;
  const names = agents.map(({ name }) => name);
  checkBatch(agents, shared.project);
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
}

function checkBatch(agents: BatchRequest['agents'], sharedProject: string | undefined): void {
  const names = agents.map(({ name }) => name);
  const repeated = names.find(
    (name, index) => names.findIndex((other) => other.toLowerCase() === name.toLowerCase()) < index,
  );
  const withoutProject = sharedProject === undefined && agents.find(({ project }) => !project)?.name;
  if (repeated || withoutProject) {
    throw new AppError(
      'invalid_input',
      repeated ? `Two agents are named "${repeated}".` : `"${withoutProject}" has no project.`,
      {
        hint: 'Nothing was created. Give each agent a name of its own, and a project for it or for all.',
      },
    );
  }
}
