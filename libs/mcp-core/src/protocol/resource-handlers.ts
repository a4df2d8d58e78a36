import type { Server } from '@modelcontextprotocol/server';
import { AppError } from '@quarterdeck/base';
import type { Runtime } from '../server/runtime.js';
import type { Subscriber } from '../server/subscriptions.js';
import { isViewUri } from '../server/views.js';
import type { AsCaller } from './caller.js';

export function addResourceHandlers<Services>(
  server: Server,
  { resources, views }: Runtime<Services>,
  asCaller: AsCaller,
  subscriber: () => Subscriber,
): void {
  server.setRequestHandler('resources/list', (_, request) =>
    asCaller(request, async (caller) => ({
      resources: [...(await resources.list(caller)), ...views.list(caller.principal)],
    })),
  );
  server.setRequestHandler('resources/templates/list', (_, request) =>
    asCaller(request, ({ principal }) => ({ resourceTemplates: resources.templates(principal) })),
  );
  server.setRequestHandler('resources/read', ({ params: { uri } }, request) =>
    asCaller(
      request,
      async (caller) => {
        if (isViewUri(uri)) return { contents: [await views.read(uri, caller.principal)] };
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
      // A view never changes, so there is nothing to watch.
      if (isViewUri(uri)) views.resolve(uri, principal);
      else await subscriber().subscribe(uri);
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
