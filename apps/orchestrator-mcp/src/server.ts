import { DATABASE_URL_SETTING } from '@quarterdeck/coordinator/settings';
import { mayHoldData } from '@quarterdeck/database';
import type { ServerDefinition } from '@quarterdeck/mcp-core';
import { addCommands } from './commands/index.js';
import type { Services } from './facade/services.js';
import { usesLocalCoordinator } from './settings.js';
import { facadeServer } from './wiring.js';

export const server: ServerDefinition<Services> = {
  ...facadeServer,
  addCommands,
  attention: {
    tool: 'list_agent_sessions',
    kinds: ['session_asks', 'session_failed', 'session_ready'],
    async read(context) {
      const { settings } = context.services;
      // No coordinator is started for someone who has never had a session.
      const isUnused =
        usesLocalCoordinator(settings) &&
        !mayHoldData({ settings, name: 'orchestrator', urlSetting: DATABASE_URL_SETTING });
      return isUnused ? { items: [] } : (await import('./facade/attention.js')).readAttention(context);
    },
  },
};
