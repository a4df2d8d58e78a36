import { ProtocolError, ProtocolErrorCode, type Server } from '@modelcontextprotocol/server';
import { isToolError, ToolError } from '../errors.js';
import type { Runtime } from './runtime.js';
import type { Subscriber } from './subscriptions.js';

/** Outside a tool call the protocol has no envelope, so a ToolError becomes one of its own errors. */
export async function explained<Services, T>(
  runtime: Runtime<Services>,
  work: () => Promise<T> | T,
  data?: { uri: string },
): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (!isToolError(error)) throw error;
    const isCallers = ['invalid_input', 'not_found', 'ambiguous'].includes(error.code);
    throw new ProtocolError(
      isCallers ? ProtocolErrorCode.InvalidParams : ProtocolErrorCode.InternalError,
      runtime.context.redactor.clean(`${error.message} ${error.hint}`),
      data && runtime.context.redactor.cleanDeep(data),
    );
  }
}

export function addResourceHandlers<Services>(
  server: Server,
  runtime: Runtime<Services>,
  subscriber: () => Subscriber,
): void {
  const { resources } = runtime;
  server.setRequestHandler('resources/list', async (_, { mcpReq }) => ({
    resources: await resources.list(mcpReq.signal),
  }));
  server.setRequestHandler('resources/templates/list', () => ({ resourceTemplates: resources.templates() }));
  server.setRequestHandler('resources/read', ({ params: { uri } }, { mcpReq }) =>
    explained(
      runtime,
      async () => {
        const { envelope, text } = await resources.read(uri, mcpReq.signal);
        if (envelope.error) throw new ToolError(envelope.error.code, envelope.error.message, envelope.error);
        return { contents: [{ uri, mimeType: 'text/plain', text }] };
      },
      { uri },
    ),
  );
  server.setRequestHandler('resources/subscribe', ({ params: { uri } }) =>
    explained(runtime, async () => {
      await subscriber().subscribe(uri);
      return {};
    }),
  );
  server.setRequestHandler('resources/unsubscribe', ({ params: { uri } }) =>
    explained(runtime, () => {
      subscriber().unsubscribe(uri);
      return {};
    }),
  );
}
