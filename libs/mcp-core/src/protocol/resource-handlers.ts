import type { Server } from '@modelcontextprotocol/server';
import { AppError } from '@quarterdeck/base';
import type { Resources } from '../server/resources.js';
import type { Subscriber } from '../server/subscriptions.js';
import type { AsCaller } from './caller.js';

export function addResourceHandlers(
  server: Server,
  resources: Resources,
  asCaller: AsCaller,
  subscriber: () => Subscriber,
): void {
  server.setRequestHandler('resources/list', (_, request) =>
    asCaller(request, async (caller) => ({ resources: await resources.list(caller) })),
  );
  server.setRequestHandler('resources/templates/list', (_, request) =>
    asCaller(request, ({ principal }) => ({ resourceTemplates: resources.templates(principal) })),
  );
  server.setRequestHandler('resources/read', ({ params: { uri } }, request) =>
    asCaller(
      request,
      async (caller) => {
        const { envelope, text, mimeType } = await resources.read(uri, caller);
        if (envelope.error) throw new AppError(envelope.error.code, envelope.error.message, envelope.error);
        return { contents: [{ uri, mimeType, text }] };
      },
      { uri },
    ),
  );
  server.setRequestHandler('resources/subscribe', ({ params: { uri } }, request) =>
    asCaller(request, async ({ principal }) => {
      if (principal.via)
        throw new AppError('invalid_input', 'A subscription cannot be made on behalf of another.', {
          hint: 'Subscribe as yourself, and read on their behalf.',
        });
      await subscriber().subscribe(uri);
      return {};
    }),
  );
  server.setRequestHandler('resources/unsubscribe', ({ params: { uri } }, request) =>
    asCaller(request, () => {
      subscriber().unsubscribe(uri);
      return {};
    }),
  );
}
