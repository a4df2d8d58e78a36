import type { Server } from '@modelcontextprotocol/server';
import type { Prompts } from '../server/prompts.js';
import type { AsCaller } from './caller.js';

export function addPromptHandlers(server: Server, prompts: Prompts, asCaller: AsCaller): void {
  server.setRequestHandler('prompts/list', (_, request) =>
    asCaller(request, ({ principal }) => ({
      prompts: prompts.offeredTo(principal).map(({ name, title, description, arguments: all }) => ({
        name,
        title,
        description,
        arguments: all.map(({ name, description, required = false }) => ({ name, description, required })),
      })),
    })),
  );
  server.setRequestHandler('prompts/get', ({ params }, request) =>
    asCaller(request, ({ principal }) => {
      const { description, text } = prompts.get(params.name, params.arguments ?? {}, principal);
      return { description, messages: [{ role: 'user' as const, content: { type: 'text' as const, text } }] };
    }),
  );
}
