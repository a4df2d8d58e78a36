import { PassThrough } from 'node:stream';
import { AppError, setting, sleep } from '@quarterdeck/base';
import { cleanEnvironment } from '@quarterdeck/testing';
import * as z from 'zod';
import {
  changes,
  failedRow,
  fromRows,
  ok,
  READS,
  ResultRow,
  resultRow,
  runCli,
  type ServerDefinition,
  toolsFor,
  warning,
} from '../src/index.js';

const defineTool = toolsFor<{ steps: string[] }>();
const change = changes({ destructive: true, idempotent: false });
const secret = setting.text({ name: 'SAMPLE_TOKEN', description: 'A secret.', secret: true });
const loose = z.looseObject({});
const named = (name: string) => ({ name, title: name, description: name, output: loose, annotations: READS });

export const sampleServer: ServerDefinition<{ steps: string[] }> = {
  name: 'sample',
  description: 'A sample.',
  instructions: 'Try it.',
  defaultPort: 0,
  settings: [secret],
  probe: { tool: 'echo' },
  describeBackend: (settings) => ({
    address: `http://u:${settings.require(secret)}@x`,
    origin: 'configured',
  }),
  createServices: ({ settings }) => (settings.require(secret), { steps: [] }),
  doctor: async () => [{ name: 'backend', status: 'warning', detail: 'Old.', repair: 'Update it.' }],
  tools: [
    defineTool({
      ...named('echo'),
      input: z.object({
        text: z.string().optional(),
        max_count: z.int().optional(),
        loud: z.boolean().optional(),
        tags: z.array(z.string()).optional(),
      }),
      cli: { aliases: ['say'], positional: ['text'] },
      handler: async (input, { header }) => ok('Echoed.', { ...input, caller: header('x-caller') }),
    }),
    defineTool({
      ...named('crash'),
      input: z.object({}),
      handler: () => Promise.reject(new Error('at /srv/inner.js')),
    }),
    defineTool({
      ...named('hang'),
      input: z.object({}),
      timeLimitSeconds: 0.55,
      handler: () => new Promise(() => undefined),
    }),
    defineTool({
      ...named('wait'),
      input: z.object({ timeout_seconds: z.number() }),
      async handler(_, { deadline, signal, progress }) {
        progress({ message: 'Waiting', done: 0, total: 2 });
        progress({ message: 'Still waiting' });
        await sleep(deadline.leftMs, signal);
        return warning('Call again.', {});
      },
    }),
    defineTool({
      ...named('restart'),
      input: z.object({ names: z.array(z.string()) }),
      output: z.object({ results: z.array(ResultRow) }),
      annotations: change,
      handler: ({ names }, { services, uninterrupted }) =>
        uninterrupted(async (signal) => {
          services.steps.push('stopped');
          await sleep(100, signal);
          services.steps.push('started');
          const stuck = new AppError('conflict', 'It is stuck.', { hint: 'Free it.' });
          const results = names.map((name) =>
            name === 'stuck' ? failedRow(name, stuck) : resultRow(name, 'Up.'),
          );
          return fromRows({ results }, { verb: 'Restarted', noun: 'job' });
        }),
    }),
    defineTool({
      ...named('risky'),
      input: z.object({}),
      disabledBecause: () => 'Set RISKY.',
      handler: async () => ok('Done.', {}),
    }),
  ],
};

export const TOKEN = { SAMPLE_TOKEN: 'sample-secret' };

/** The sample's command line, in this process. */
export function startCli(
  argv: string[],
  env: Record<string, string> = TOKEN,
  isTTY = false,
  server = sampleServer,
) {
  const output = { stdout: '', stderr: '' };
  const stream = (name: keyof typeof output) => ({ isTTY, write: (text: string) => (output[name] += text) });
  const terminal = {
    stdin: new PassThrough(),
    stdout: stream('stdout'),
    stderr: stream('stderr'),
    env: cleanEnvironment(env),
  };
  const controller = new AbortController();
  const ended = runCli(server, argv, terminal, controller.signal).then((status) => ({
    status,
    ...output,
  }));
  return { ...terminal, output, ended, stop: () => (controller.abort(), ended) };
}
