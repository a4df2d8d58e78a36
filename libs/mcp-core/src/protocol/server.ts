import { type ListToolsResult, Server } from '@modelcontextprotocol/server';
import { ON_BEHALF_META, type Principal } from '@quarterdeck/auth';
import { linkedController, packageInfo } from '@quarterdeck/base';
import type { Runtime } from '../server/runtime.js';
import type { Subscriber } from '../server/subscriptions.js';
import { REQUEST_ID_META } from '../server/tool-runner.js';
import type { Progress } from '../tools/define-tool.js';
import { asCallerOn } from './caller.js';
import { addPromptHandlers } from './prompt-handlers.js';
import { addResourceHandlers } from './resource-handlers.js';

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
  const { name, instructions, resources, prompts } = runtime.definition;
  const server = new Server(
    { name, version: packageInfo().version },
    {
      capabilities: {
        tools: {},
        resources: resources ? { subscribe: true } : {},
        ...(prompts && { prompts: {} }),
        ...((resources ?? prompts) && { completions: {} }),
        experimental: { [ON_BEHALF_META]: {} },
      },
      instructions,
    },
  );
  const asCaller = asCallerOn(connected, runtime.context.redactor);
  // Also with none to offer: some clients list resources unasked, and take a refusal for a fault.
  addResourceHandlers(server, runtime.resources, asCaller, subscriber);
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

  server.setRequestHandler('tools/list', (_, asked) =>
    asCaller(
      asked,
      ({ principal }) => ({ tools: runtime.catalogue.list(principal) }) as unknown as ListToolsResult,
    ),
  );

  server.setRequestHandler('tools/call', async ({ params }, { mcpReq }) => {
    const progressToken = mcpReq._meta?.progressToken;
    let last = -1;
    const progress = ({ message, done, total }: Progress): void => {
      if (progressToken === undefined) return;
      // The protocol wants every figure above the one before.
      last = done === undefined ? Math.floor(last) + 1 : Math.max(done, last + 0.001);
      const update = { progressToken, progress: last, total, message };
      mcpReq.notify({ method: 'notifications/progress', params: update }).catch(() => undefined);
    };
    const { controller, release } = linkedController(mcpReq.signal, request?.signal);
    try {
      const { envelope, text } = await asCaller({ mcpReq }, ({ principal }) =>
        runtime.call(params.name, params.arguments, {
          principal,
          signal: controller.signal,
          header: (header) => request?.headers.get(header) ?? undefined,
          progress,
          requestId: mcpReq._meta?.[REQUEST_ID_META],
        }),
      );
      return {
        content: [{ type: 'text', text }],
        structuredContent: { ...envelope },
        isError: !envelope.success,
      };
    } finally {
      release();
    }
  });
  return server;
}
