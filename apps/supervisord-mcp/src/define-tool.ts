import { toolsFor } from '@quarterdeck/mcp-core';
import type { Services } from './services.js';

export const defineTool = toolsFor<Services>();
