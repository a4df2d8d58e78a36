import { setting } from '@quarterdeck/base';
// The smallest server with a backend, a secret, a read and a change: the contract suite's own subject.
import { HttpClient } from '@quarterdeck/http';
import { changes, ok, READS, runMain, type ServerDefinition, toolsFor } from '@quarterdeck/mcp-core';
import * as z from 'zod';

const defineTool = toolsFor<HttpClient>();
const common = { title: 'Clock', description: 'A clock.', output: z.object({ time: z.string() }) };

const address = setting.text({ name: 'CLOCK_URL', description: 'The clock.' });
const token = setting.text({ name: 'CLOCK_TOKEN', description: 'Its token.', secret: true });

export const clockServer: ServerDefinition<HttpClient> = {
  name: 'clock-mcp',
  description: 'A clock.',
  instructions: 'Ask for the time.',
  defaultPort: 0,
  settings: [address, token],
  tools: [
    defineTool({
      ...common,
      name: 'get_time',
      input: z.object({}),
      annotations: READS,
      handler: async (_, { services, signal }) =>
        ok('Read.', { time: (await services.request({ path: '/time', signal })).body.toString() }),
    }),
    defineTool({
      ...common,
      name: 'set_time',
      input: z.object({ time: z.string() }),
      annotations: changes({ destructive: false, idempotent: true }),
      handler: async ({ time }) => ok('Set.', { time }),
    }),
  ],
  attention: {
    tool: 'get_time',
    kinds: ['clock_slow'],
    async read({ services, signal }) {
      const summary = `It says ${(await services.request({ path: '/time', signal })).body.toString()}.`;
      const next = { tool: 'get_time', arguments: {} };
      return {
        items: [
          { id: 'slow', kind: 'clock_slow', urgency: 'low', subject: 'clock', summary, since: null, next },
        ],
      };
    },
  },
  probe: { tool: 'get_time' },
  describeBackend: (settings) => ({ address: settings.require(address), origin: 'configured' }),
  createServices: ({ settings }) =>
    new HttpClient({
      name: 'Clock',
      baseUrl: settings.require(address),
      timeoutMs: 40_000,
      unavailableHint: 'Start it.',
    }),
  doctor: async () => [],
};

if (!process.env.VITEST) await runMain(clockServer);
