import { changes, ok, toolsFor } from '@quarterdeck/mcp-core';
import { expect, it } from 'vitest';
import * as z from 'zod';
import { openCommandLine } from '../src/index.js';

const ring = toolsFor()({
  name: 'ring',
  title: 'Ring',
  description: 'Rings.',
  input: z.object({}),
  output: z.object({ times: z.int() }),
  annotations: changes({ destructive: false, idempotent: true }),
  async handler(_, { progress }) {
    progress({ message: 'Ringing' });
    return ok('Rang.', { times: 1 });
  },
});

it('runs a command on a terminal and in a pipe', async () => {
  const bell = {
    name: 'bell',
    description: 'A bell.',
    settings: [],
    tools: [ring],
    createServices: () => ({}),
  };
  const { onTerminal, piped } = openCommandLine(bell, { LOG_LEVEL: 'silent' });
  expect(await onTerminal('ring')).toMatchObject({ status: 0, lines: ['Rang.'] });
  expect(await piped(['ring'])).toMatchObject({ stdout: 'Rang.\ntimes: 1\n', stderr: 'Ringing\n' });
});
