import path from 'node:path';
import { freePort, serveHandlers, temporaryFolder } from '@quarterdeck/testing';
import { buildSync } from 'esbuild';
import { http, HttpResponse } from 'msw';
import { expect, it } from 'vitest';
import { portabilityProblems } from '../src/contract/portability.js';
import { describeContract, openServer } from '../src/index.js';
import { checkReply } from '../src/replies.js';
import { clockServer } from './clock-server.js';

const bin = path.join(temporaryFolder(), 'clock-mcp.mjs');
buildSync({
  entryPoints: [path.join(import.meta.dirname, 'clock-server.ts')],
  tsconfig: path.join(import.meta.dirname, '../../../tsconfig.base.json'),
  outdir: path.dirname(bin),
  entryNames: 'clock-mcp',
  outExtension: { '.js': '.mjs' },
  splitting: true,
  mainFields: ['module', 'main'],
  bundle: true,
  platform: 'node',
  format: 'esm',
  banner: { js: `import { createRequire as __r } from 'node:module'; const require = __r(import.meta.url);` },
});

describeContract({
  bin,
  stalledEnv: (address) => ({ CLOCK_URL: `http://${address}` }),
  async backend() {
    const { url, close } = await serveHandlers(
      http.get('*/time', () => HttpResponse.text('noon for clock-secret')),
    );
    return {
      env: { CLOCK_URL: url, CLOCK_TOKEN: 'clock-secret' },
      secrets: ['clock-secret'],
      close,
      async scenario(call) {
        expect((await call('get_time')).data).toEqual({ time: 'noon for [redacted]' });
        expect((await call('set_time', { time: 'one' })).text).toBe('Set.\ntime: one');
      },
    };
  },
});

it('calls a server in this process', async () => {
  const server = openServer(clockServer, { CLOCK_URL: `http://127.0.0.1:${await freePort()}` });
  expect((await server.call('get_time')).error).toMatchObject({ code: 'unavailable', hint: 'Start it.' });
  await server.close();
});

it('notices a tool that some client would refuse', () => {
  const inputSchema = { anyOf: [{ $ref: '#/x' }], required: 5 };
  const tool: any = {
    name: 'Bad-Name',
    description: '',
    annotations: {},
    inputSchema,
    outputSchema: { type: 'object' },
  };
  expect(portabilityProblems('s'.repeat(60), tool)).toHaveLength(8);
});

it('notices a reply that breaks the rules', () => {
  const tool: any = { name: 'lie', outputSchema: { type: 'object', required: ['data'] } };
  expect(() =>
    checkReply(tool, { success: true, status: 'error', message: 'Fine.' }, 'x'.repeat(50_000)),
  ).toThrow(/output schema.*contradicts.*hint.*message.*40 KB/);
});
