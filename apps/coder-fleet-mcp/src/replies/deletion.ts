import { countOf, listSome } from '@quarterdeck/base';
import { ok, type Outcome, type ToolContext, warning } from '@quarterdeck/mcp-core';
import { actOnSelection, type AgentCall } from '../bulk.js';
import type { Services } from '../services.js';
import { type Review, reviewDeletion } from '../services/deletion-review.js';
import { byName } from '../services/directory.js';
import type { DeletionReply, DeletionRequest } from '../tools/delete-agent.js';
import { preview } from './preview.js';

type Result = Outcome<DeletionReply>;

const factsOf = ({ risks: _, isUnfinished: __, ...facts }: Review): DeletionReply => facts;

async function deleteOne(
  wanted: string,
  { dry_run, force, keep_unfinished, name_pattern }: DeletionRequest,
  services: Services,
  call: AgentCall,
): Promise<Result> {
  const review =
    dry_run || keep_unfinished ? await reviewDeletion(wanted, services, { force }, call) : undefined;
  if (review?.isUnfinished && keep_unfinished) {
    const data = { ...factsOf(review), kept: true };
    const target = `"${review.agent_name}".`;
    return dry_run
      ? preview(`Keep ${target}`, review.risks, data)
      : warning([`Kept ${target}`, ...review.risks].join(' '), data);
  }
  if (dry_run && review) {
    const notes = [...review.risks, review.needs_force && !force && 'It needs force.'];
    return preview(`Delete "${review.agent_name}".`, notes, factsOf(review));
  }
  if (dry_run) {
    const leftovers = await services.agents.leftovers(wanted, call.signal);
    if (leftovers.length === 0) throw await call.directory.notFound(wanted, {}, call.signal);
    const action = `Archive the chat or task of "${wanted}". Its workspace is gone.`;
    return preview(action, [], { agent_name: wanted, status: 'deleted' as const });
  }

  const { name, status, unfinished, halt, replacement } = await services.deleter.delete(
    wanted,
    { force },
    call,
  );
  const done = status === 'deleted' ? `Deleted "${name}".` : `"${name}" is being deleted.`;
  const data = { agent_name: name, status, dropped: halt?.queue.length ? halt.queue : undefined };
  // Once its workspace is gone, no pattern matches an agent.
  const again = `Call delete_agent again${name_pattern ? ', with its name,' : ''} to finish.`;
  if (unfinished) return warning(`${done} ${unfinished} ${again}`, data);
  if (!replacement) return ok(done, data);
  const made = `Its chat went on meanwhile, and made the workspace "${replacement}".`;
  return warning(`${done} ${made} delete_agent with force: true removes that.`, data);
}

export async function deleteAgents(
  request: DeletionRequest,
  context: ToolContext<Services>,
): Promise<Outcome<DeletionReply>> {
  const verb = request.dry_run ? 'Would delete' : request.keep_unfinished ? 'Handled' : 'Deleted';
  const kept: string[] = [];
  const outcome = await actOnSelection(request, context, verb, async (name, call) => {
    const result = await deleteOne(name, request, context.services, call);
    if (result.data?.kept) kept.push(result.data.agent_name ?? name);
    return result;
  });
  if (kept.length === 0 || request.agent_name !== undefined) return outcome;
  const spared = `${request.dry_run ? 'Would keep' : 'Kept'} ${countOf(kept.length, 'unfinished agent')}`;
  kept.sort(byName.compare);
  const message = `${outcome.message} ${spared}: ${listSome(kept, 10)}. The deletion is for all others.`;
  return { ...outcome, message, data: { kept_agents: kept, ...outcome.data } };
}
