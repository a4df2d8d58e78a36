import { changes, fromRows, ResultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { HostInput, Name } from '../schemas.js';
import { withoutProgramsDir } from '../settings.js';

export const removeProcess = defineTool({
  name: 'remove_process',
  title: 'Remove a program',
  description:
    'Stop a program that add_process added, and delete its config file. Other programs are refused.',
  input: z.object({ name: Name, ...HostInput }),
  output: z.object({ results: z.array(ResultRow) }),
  annotations: changes({ destructive: true, idempotent: true }),
  disabledBecause: withoutProgramsDir,
  cli: { aliases: ['remove'] },
  async handler({ name, host }, context) {
    const row = await context.services.config.removeProgram(context.services.hosts.one(host), name, context);
    return fromRows({ results: [row] }, { verb: 'Removed', noun: 'program' });
  },
});
