import type { Server } from '@modelcontextprotocol/server';
import type { Principal } from '@quarterdeck/auth';
import type { Runtime } from '../server/runtime.js';
import { withProtocolErrors } from './errors.js';

export function addPromptHandlers<Services>(
  server: Server,
  { prompts, context }: Runtime<Services>,
  principal: Principal,
): void {
  server.setRequestHandler('prompts/list', () => ({
    prompts: prompts.offeredTo(principal).map(({ name, title, description, arguments: all }) => ({
      name,
      title,
      description,
      arguments: all.map(({ name, description, required = false }) => ({ name, description, required })),
    })),
  }));
  server.setRequestHandler('prompts/get', ({ params }) =>
    withProtocolErrors(context.redactor, () => {
      const { description, text } = prompts.get(params.name, params.arguments ?? {}, principal);
      return { description, messages: [{ role: 'user' as const, content: { type: 'text' as const, text } }] };
    }),
  );
}
