import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { sampleServer, startCli, TOKEN } from '../../test/sample-server.js';
import { commandFor } from './words.js';

const items = Array.from({ length: 1001 }, (_, n) => ({
  id: String(n),
  kind: 'odd',
  urgency: 'low' as const,
  subject: 'a',
  summary: 'Odd.',
  since: null,
  next: { tool: 'echo', arguments: {} },
}));
const server = {
  ...sampleServer,
  attention: { tool: 'echo', kinds: ['odd'], read: async () => ({ items }) },
};

async function printed(argv: string[], env: Record<string, string> = TOKEN) {
  const { status, stdout } = await startCli(argv, env, false, server).ended;
  return { status, ...JSON.parse(stdout) };
}

it.each([[['--attention']], [['serve', '--attention']]])(
  '%j prints every page, or the error',
  async (argv) => {
    expect(await printed(argv)).toMatchObject({ status: 0, items: { length: 1001 } });
    expect(await printed(argv, {})).toMatchObject({ status: 1, error: { code: 'not_configured' } });
    expect(await printed(argv, { ...TOKEN, MCP_TOOLS: 'wait' })).toMatchObject({
      error: { code: 'not_found' },
    });
  },
);

it('writes a command that a shell turns back into the call', async () => {
  const awkward = fc.string({ unit: fc.constantFrom(...'a -=\'"$`\\*;~#é'), minLength: 1 });
  for (const text of fc.sample(awkward, { seed: 1, numRuns: 20 })) {
    const args = { text, max_count: 3, loud: false, tags: ['a,b'] };
    const line = commandFor(String.raw`printf '%s\0'`, 'echo', args);
    const argv = execFileSync('sh', ['-c', line], { encoding: 'utf8' }).split('\0').slice(0, -1);
    expect((await printed([...argv, '--json'])).data).toEqual(args);
  }
});
