// The two occasions for a look at the config files: any call, and the start of a server.
import type { ServerDefinition, Tool } from '@quarterdeck/mcp-core';
import type { Services } from '../services.js';

/** Lets the client's first requests go ahead. */
const START_DELAY_MS = 100;

export function withConfigWatch(tool: Tool<Services>): Tool<Services> {
  return {
    ...tool,
    async handler(input, context) {
      const { services, signal } = context;
      // The handler begins first, so that the glance sees a change in the queue and leaves the daemon to it.
      const outcome = tool.handler(input, context);
      await Promise.allSettled([outcome, services.configWatcher.glance(services, signal)]);
      return outcome;
    },
  };
}

export const watchWhenServing: ServerDefinition<Services>['addCommands'] = (program, context) => {
  const glance = async (): Promise<void> => {
    const services = await context.services();
    await services.configWatcher.glance(services);
  };
  let timer: NodeJS.Timeout | undefined;
  program
    .hook('preAction', (_, command) => {
      if (command.name() !== 'serve' || command.opts().manifest) return;
      // Faulty settings are reported at the first call.
      timer = setTimeout(() => void glance().catch(() => undefined), START_DELAY_MS).unref();
    })
    .hook('postAction', () => clearTimeout(timer));
};
