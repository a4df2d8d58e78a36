import type { ServerDefinition } from '@quarterdeck/mcp-core';
import { addCommands } from './commands/index.js';
import type { Services } from './facade/services.js';
import { isUnused } from './local/unused.js';
import { facadeServer } from './wiring.js';

export const server: ServerDefinition<Services> = {
  ...facadeServer,
  addCommands,
  attention: {
    tool: 'list_agent_sessions',
    kinds: ['session_asks', 'session_failed', 'session_ready'],
    async read(context) {
      if (isUnused(context.services.settings)) return { items: [] };
      return (await import('./facade/attention.js')).readAttention(context);
    },
  },
};
