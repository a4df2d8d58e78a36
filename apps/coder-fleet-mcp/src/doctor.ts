import { type Check, countOf } from '@quarterdeck/mcp-core';
import { noAgentApi } from './repositories/agent-repository.js';
import type { Services } from './services.js';

export async function doctor({ coder, tokenSource }: Services, signal: AbortSignal): Promise<Check[]> {
  const { username } = await coder.me(signal);
  const [{ chats, tasks }, templates] = await Promise.all([
    coder.probe(signal),
    coder.templates.list(signal),
  ]);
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
  ];
}
