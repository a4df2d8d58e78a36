import { LOCAL_USER } from '@quarterdeck/auth';
import { connectTo, openServer } from '@quarterdeck/contract-suite';
import { expect, it, onTestFinished } from 'vitest';
import { sampleServer, TOKEN } from '../../test/sample-server.js';
import { startHttpServer } from '../http/server.js';

const uri = 'ui://sample/echoes.html';
const CALLERS = {
  writer: LOCAL_USER,
  reader: { name: 'reviewer', owner: 'reviewer', scopes: ['read'] },
  stranger: { name: 'ci', owner: 'ci', scopes: ['todo:read'] },
  agent: { ...LOCAL_USER, run: { sessionId: 'ses_1', token: 'run-token' } },
};

async function connectAs(caller: keyof typeof CALLERS, env = {}) {
  const tools = sampleServer.tools.map((tool) => (tool.name === 'echo' ? { ...tool, view: 'echoes' } : tool));
  const { runtime } = openServer({ ...sampleServer, tools }, { ...TOKEN, ...env });
  const server = await startHttpServer(runtime, {
    host: '127.0.0.1',
    port: 0,
    authenticate: async () => CALLERS[caller],
  });
  const session = await connectTo(server.url, { headers: { authorization: 'Bearer any' } });
  onTestFinished(() => session.close().then(() => server.close(0)));
  return session;
}

it.each([
  ['writer', {}, ['restart']],
  ['reader', {}, []],
  ['writer', { MCP_READ_ONLY: 'true' }, []],
] as const)('tells the view of a %s, with %o, which tools it may offer', async (caller, env, changes) => {
  const { client, tools } = await connectAs(caller, env);
  expect(tools.flatMap(({ _meta }) => _meta ?? [])).toEqual([
    { ui: { resourceUri: uri }, 'ui/resourceUri': uri },
  ]);
  const offered = (await client.callTool({ name: 'echo', arguments: {} }))._meta!['quarterdeck/tools'];
  expect(Object.keys(offered.changes).filter((name) => ['restart', 'risky'].includes(name))).toEqual(changes);
  expect({ ...offered.reads, ...offered.changes }).toEqual(
    Object.fromEntries(
      tools.map(({ name, inputSchema }) => [name, Object.keys(inputSchema.properties ?? {})]),
    ),
  );
  expect((await client.callTool({ name: 'wait', arguments: { timeout_seconds: 0 } }))._meta).toBeUndefined();
  await client.subscribeResource({ uri });
  await expect(client.readResource({ uri })).rejects.toThrow(
    /echoes.html cannot be read. Run `npm run build`/,
  );
  await expect(client.readResource({ uri: 'ui://sample/../../package.json' })).rejects.toThrow(
    'There is no resource',
  );
});

it.each([
  ['stranger', {}],
  ['agent', {}],
  ['writer', { MCP_TOOLS: 'wait' }],
] as const)('has no view for a %s, with %o', async (caller, env) => {
  const { client, tools } = await connectAs(caller, env);
  expect(tools.filter(({ _meta }) => _meta)).toEqual([]);
  expect((await client.listResources()).resources).toEqual([]);
  await expect(client.readResource({ uri })).rejects.toThrow('There is no resource');
  expect((await client.callTool({ name: 'echo', arguments: {} }))._meta).toBeUndefined();
});
