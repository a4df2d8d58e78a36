import type { ServerDefinition } from '@quarterdeck/mcp-core';
import { addCommands } from './commands/index.js';
import type { Services } from './facade/services.js';
import { facadeServer } from './wiring.js';

export const server: ServerDefinition<Services> = { ...facadeServer, addCommands };
