import { AppError } from '@quarterdeck/base';
import { failed, ok, type Outcome, type ToolContext, warning } from '@quarterdeck/mcp-core';
import type { Agent } from '../agent.js';
import type { Services } from '../services.js';
import type { Creation, CreationLimits } from '../services/creation.js';
import { toAgent } from '../services/directory.js';
import { Offers } from '../services/offers.js';
import { QuotaTracker } from '../services/quota.js';
import { warningOf } from '../services/status.js';
import type { WatchedAgent } from '../services/watched-agents.js';
import type { CreationReply, CreationRequest } from '../tools/create-agent-task.js';

export async function createOne(
  request: CreationRequest,
  { services, ...call }: ToolContext<Services>,
): Promise<Outcome<CreationReply>> {
  const { creator, directory, waiter } = services;
  const creation = await creator.create(request, limitsFor(services, call.signal), { ...call, directory });
  const [watched] = request.wait ? await waiter.untilWorking([creation.agent.name], call) : [];
  return creationOutcome(creation, watched);
}

export const limitsFor = (services: Services, signal: AbortSignal): CreationLimits => ({
  quota: new QuotaTracker(services.coder, signal),
  offers: new Offers(services, signal),
});

/** `watched` is the last reading of a wait, if there was one. */
export function creationOutcome(
  { agent: created, result, caveat }: Creation,
  watched?: WatchedAgent,
): Outcome<{ agent: Agent }> {
  const latest = watched?.record ? toAgent(watched.record, created.role ?? undefined) : created;
  const agent = watched ? { ...latest, status: watched.status, status_reason: watched.reason } : created;
  const state = [caveat, `It is ${agent.status}.`, watched?.reason].filter(Boolean).join(' ');
  if (result === 'existed') {
    return warning(
      `"${agent.name}" is an agent already, so the task was not sent again. ${state} Check it with get_agent_logs.`,
      { agent },
    );
  }
  const done = `${result === 'created' ? 'Created' : 'Adopted'} "${agent.name}"`;
  if (agent.status === 'failed' || watched?.waitState === 'gone' || watched?.waitState === 'stuck') {
    const hint =
      'get_agent_details has the cause. Repair it, call restart_agent and tell it to go on with send_agent_input, or remove it with delete_agent.';
    return failed(
      new AppError('upstream', `${done}, but it is ${agent.status}. ${agent.status_reason ?? ''}`, { hint }),
      { agent },
    );
  }
  const isWaiting = watched?.waitState === 'pending' || watched?.isQueued;
  const isAmiss = caveat ?? (watched?.record && warningOf(watched.record));
  const queued = watched?.isQueued ? " It is queued for the licence's capacity." : '';
  return (isWaiting || isAmiss ? warning : ok)(`${done}. ${state}${queued} Follow it with wait_for_agents.`, {
    agent,
  });
}
