import { Server } from '@modelcontextprotocol/server';
import { ON_BEHALF_META, type Principal } from '@quarterdeck/auth';
import { packageInfo } from '@quarterdeck/base';
import type { Runtime } from '../server/runtime.js';
import type { Subscriber } from '../server/subscriptions.js';
import { VIEW_TYPE, VIEWS_EXTENSION } from '../server/views.js';
import { asCallerOn } from './caller.js';
import { addPromptHandlers } from './prompt-handlers.js';
import { addResourceHandlers } from './resource-handlers.js';
import { addToolHandlers } from './tool-handlers.js';

/**
 * The MCP face of a runtime, for one stdio connection or one HTTP request. It uses the SDK's low-level
 * server, since the high-level one would refuse arguments before we can coerce and explain them.
 */
export function createProtocolServer<Services>(
  runtime: Runtime<Services>,
  connected: Principal,
  subscriber: () => Subscriber,
  request?: Request,
): Server {
  const { name, instructions, prompts } = runtime.definition;
  const resources = runtime.definition.resources ?? runtime.definition.attention;
  const server = new Server(
    { name, version: packageInfo().version },
    {
      capabilities: {
        tools: {},
        resources: resources ? { subscribe: true } : {},
        ...(prompts && { prompts: {} }),
        ...((resources ?? prompts) && { completions: {} }),
        ...(runtime.views.areOfferedTo(connected) && {
          extensions: { [VIEWS_EXTENSION]: { mimeTypes: [VIEW_TYPE] } },
        }),
        experimental: { [ON_BEHALF_META]: {} },
      },
      instructions,
    },
  );
  const asCaller = asCallerOn(connected, runtime.context.redactor);
  // Also with none to offer: some clients list resources unasked, and take a refusal for a fault.
  addResourceHandlers(server, runtime, asCaller, subscriber);
  if (prompts) addPromptHandlers(server, runtime.prompts, asCaller);
  if (resources ?? prompts) {
    server.setRequestHandler('completion/complete', async ({ params: { ref, argument, context } }, asked) => {
      const known = await asCaller(asked, (caller) =>
        ref.type === 'ref/resource'
          ? runtime.resources.values(ref.uri, argument.name, caller)
          : runtime.prompts.values(ref.name, argument.name, context?.arguments ?? {}, caller),
      );
      const values = [...new Set(known)].filter((value) =>
        value.toLowerCase().includes(argument.value.toLowerCase()),
      );
      return {
        completion: { values: values.slice(0, 100), total: values.length, hasMore: values.length > 100 },
      };
    });
  }

  addToolHandlers(server, runtime, asCaller, request);
  return server;
}
