import type { Server } from '@modelcontextprotocol/server';
import type { Principal } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import type { Runtime } from '../server/runtime.js';
import type { Subscriber } from '../server/subscriptions.js';
import { withProtocolErrors } from './errors.js';

export function addResourceHandlers<Services>(
  server: Server,
  { resources, context: { redactor } }: Runtime<Services>,
  principal: Principal,
  subscriber: () => Subscriber,
): void {
  server.setRequestHandler('resources/list', async (_, { mcpReq }) => ({
    resources: await resources.list({ principal, signal: mcpReq.signal }),
  }));
  server.setRequestHandler('resources/templates/list', () => ({
    resourceTemplates: resources.templates(principal),
  }));
  server.setRequestHandler('resources/read', ({ params: { uri } }, { mcpReq }) =>
    withProtocolErrors(
      redactor,
      async () => {
        const { envelope, text } = await resources.read(uri, { principal, signal: mcpReq.signal });
        if (envelope.error) throw new AppError(envelope.error.code, envelope.error.message, envelope.error);
        return { contents: [{ uri, mimeType: 'text/plain', text }] };
      },
      { uri },
    ),
  );
  server.setRequestHandler('resources/subscribe', ({ params: { uri } }) =>
    withProtocolErrors(redactor, async () => {
      await subscriber().subscribe(uri);
      return {};
    }),
  );
  server.setRequestHandler('resources/unsubscribe', ({ params: { uri } }) =>
    withProtocolErrors(redactor, () => {
      subscriber().unsubscribe(uri);
      return {};
    }),
  );
}
