import { type Check, countOf } from '@quarterdeck/base';
import { noAgentApi, type Offer } from './repositories/agent-repository.js';
import type { Services } from './services.js';
import { modelInPlaceOfDefault } from './services/steering.js';

export async function doctor(
  { coder, agents, tokenSource }: Services,
  signal: AbortSignal,
): Promise<Check[]> {
  const { username, organization_ids: organizations } = await coder.me(signal);
  const [{ chats, tasks }, templates] = await Promise.all([
    coder.probe(signal),
    coder.templates.list(signal),
  ]);
  const nameOf = (id: string): string =>
    templates.find(({ organization_id }) => organization_id === id)?.organization_name ?? id;
  const quotas = await Promise.all(
    organizations.map(async (id) => {
      const quota = await coder.quota(id, signal);
      return quota ? [{ name: nameOf(id), ...quota }] : [];
    }),
  );
  // Agents are created only where there are templates.
  const withTemplates = organizations.filter((id) => nameOf(id) !== id);
  const asked = chats || tasks ? (withTemplates.length > 0 ? withTemplates : organizations) : [];
  const creations = await Promise.all(
    asked.map(async (id) => creationCheck(nameOf(id), await agents.offerIn(id, signal))),
  );
  const offered = [chats && `Chats at ${chats.path}`, tasks && `Tasks at ${tasks.path}`].filter(Boolean);
  const { message, hint } = noAgentApi();
  return [
    {
      name: 'Coder',
      status: 'ok',
      detail: `${coder.version ?? 'Unknown version'}, signed in as ${username} with ${tokenSource}`,
    },
    offered.length > 0
      ? { name: 'Agent API', status: 'ok', detail: offered.join(', ') }
      : { name: 'Agent API', status: 'error', detail: message, repair: hint },
    ...creations,
    templates.length > 0
      ? { name: 'Projects', status: 'ok', detail: countOf(templates.length, 'template') }
      : {
          name: 'Projects',
          status: 'warning',
          detail: 'No templates',
          repair: 'Create a template in Coder, or ask for access to one.',
        },
    quotaCheck(quotas.flat()),
  ];
}

function creationCheck(organization: string, offer: Offer): Check {
  const { kind, refusal, models } = offer;
  const name = `New agents in ${organization}`;
  if (refusal) {
    const detail = `${refusal.message} ${kind ? 'New agents are tasks' : 'No agent can be created'}`;
    return { name, status: kind ? 'warning' : 'error', detail, repair: refusal.hint };
  }
  if (kind === 'task') return { name, status: 'ok', detail: 'Tasks' };
  const usual = modelInPlaceOfDefault(offer) ?? models?.find(({ is_default }) => is_default);
  if (usual) return { name, status: 'ok', detail: `Chats, by default with ${usual.model}` };
  const repair = "Check the token's scope. A chat may be refused once its workspace is made.";
  return { name, status: 'warning', detail: 'Chats, but Coder does not show its models', repair };
}

function quotaCheck(quotas: { name: string; used: number; budget: number }[]): Check {
  const detail =
    quotas.map(({ name, used, budget }) => `${used} of ${budget} credits used in ${name}`).join(', ') ||
    'None applies';
  return quotas.some(({ used, budget }) => budget > 0 && used >= budget)
    ? {
        name: 'Quota',
        status: 'warning',
        detail,
        repair: 'Stop or delete agents, or ask a Coder administrator for more credits.',
      }
    : { name: 'Quota', status: 'ok', detail };
}
