import { changes, fromRows, ResultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { HostInput, Name } from '../schemas.js';
import { withoutProgramsDir } from '../settings.js';

export const addProcess = defineTool({
  name: 'add_process',
  title: 'Add a program',
  description: 'Write a config file for a new program and apply it. It starts only with autostart.',
  input: z.object({
    name: Name,
    command: z.string().max(8000).regex(/\S/).describe('Taken literally; no shell runs it.'),
    directory: z.string().max(4000).optional(),
    autostart: z.boolean().default(false),
    autorestart: z.preprocess(String, z.enum(['true', 'false', 'unexpected'])).default('unexpected'),
    numprocs: z.int().min(1).max(500).default(1),
    ...HostInput,
  }),
  output: z.object({ results: z.array(ResultRow) }),
  annotations: changes({ destructive: true, idempotent: false, openWorld: true }),
  disabledBecause: withoutProgramsDir,
  cli: { aliases: ['add'] },
  async handler({ host, ...program }, context) {
    const row = await context.services.config.addProgram(context.services.hosts.one(host), program, context);
    return fromRows({ results: [row] }, { verb: 'Added', noun: 'program' });
  },
});
