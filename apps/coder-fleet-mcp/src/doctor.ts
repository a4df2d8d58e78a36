import { type Check, countOf } from '@quarterdeck/base';
import { noAgentApi } from './repositories/agent-repository.js';
import type { Services } from './services.js';

export async function doctor({ coder, tokenSource }: Services, signal: AbortSignal): Promise<Check[]> {
  const { username, organization_ids: organizations } = await coder.me(signal);
  const [{ chats, tasks }, templates] = await Promise.all([
    coder.probe(signal),
    coder.templates.list(signal),
  ]);
  const quotas = await Promise.all(
    organizations.map(async (id) => {
      const quota = await coder.quota(id, signal);
      const name = templates.find(({ organization_id }) => organization_id === id)?.organization_name ?? id;
      return quota ? [{ name, ...quota }] : [];
    }),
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
      ? {
          name: 'Agent API',
          status: 'ok',
          detail: `${offered.join(', ')}; new agents are ${chats ? 'chats' : 'tasks'}`,
        }
      : { name: 'Agent API', status: 'error', detail: message, repair: hint },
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
