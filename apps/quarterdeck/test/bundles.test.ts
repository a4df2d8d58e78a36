import fs from 'node:fs';
import path from 'node:path';
import { getMcpConfigForManifest, unpackExtension } from '@anthropic-ai/mcpb';
import { packageInfo } from '@quarterdeck/base';
import { startSimulator } from '@quarterdeck/coder-simulator';
import { cleanEnvironment, runBin, startSupervisord, temporaryFolder } from '@quarterdeck/testing';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startClient } from './stdio-client.js';

const { root, version } = packageInfo();
const auth = { username: 'ops', password: 'a dummy password' };
const unpacked = {};
let daemon;

beforeAll(async () => {
  daemon = await startSupervisord({ programs: '[program:web]\ncommand=sleep 3600\nstartsecs=0', auth });
  const folder = temporaryFolder();
  const { status, stderr } = await runBin(`${root}/tools/registry/pack.mjs`, [folder]);
  if (status !== 0) throw new Error(stderr);
  for (const file of fs.readdirSync(folder).sort()) {
    const mcpbPath = path.join(folder, file);
    const outputDir = path.join(temporaryFolder(), 'Claude Extensions');
    if (!(await unpackExtension({ mcpbPath, outputDir, silent: true })))
      throw new Error(`Broken: ${mcpbPath}`);
    unpacked[path.basename(mcpbPath, '.mcpb')] = outputDir;
  }
});
afterAll(() => daemon.stop());

const manifestOf = (server) => JSON.parse(fs.readFileSync(`${unpacked[server]}/manifest.json`, 'utf8'));

/** Starts a bundle by the command that the format's own library gives a host for this form. */
async function startBundle(server, userConfig, dotenv = '') {
  const { PATH, HOME, TEST_RUN_ID } = cleanEnvironment();
  fs.mkdirSync(`${HOME}/.local/share/quarterdeck`, { recursive: true });
  fs.writeFileSync(`${HOME}/.local/share/quarterdeck/.env`, dotenv);
  const { command, args, env } = await getMcpConfigForManifest({
    manifest: manifestOf(server),
    extensionPath: unpacked[server],
    systemDirs: { HOME },
    userConfig,
    pathSeparator: path.sep,
  });
  return startClient({ command, args, env: { PATH, HOME, TEST_RUN_ID, ...env } });
}

/** The view of the server's main tool, which the server reads from a file in the bundle. */
async function viewOf(client) {
  const { _meta } = (await client.listTools()).tools.find((tool) => tool._meta?.ui);
  return (await client.readResource({ uri: _meta.ui.resourceUri })).contents[0];
}
const VIEW = { mimeType: 'text/html;profile=mcp-app', text: expect.stringContaining('<script') };

test('each bundle holds all of its server and no other, and its form hides the secrets', () => {
  expect(Object.keys(unpacked)).toEqual(['coder-fleet-mcp', 'supervisord-mcp']);
  const filesIn = (folder) => fs.readdirSync(folder, { recursive: true }).sort();
  for (const [server, folder] of Object.entries(unpacked)) {
    expect(fs.readdirSync(`${folder}/dist`)).toEqual([server, `${server}.mjs`]);
    expect(filesIn(`${folder}/dist/${server}`)).toEqual(filesIn(`${root}/dist/${server}`));
  }
  const hidden = Object.keys(unpacked)
    .flatMap((server) => Object.values(manifestOf(server).user_config))
    .filter(({ sensitive }) => sensitive);
  expect(hidden.map(({ title }) => title)).toEqual(['CODER_SESSION_TOKEN', 'SUPERVISORD_PASSWORD']);
});

test('with its form filled in, the supervisord bundle controls a real daemon', async () => {
  const { client, call, toolNames } = await startBundle('supervisord-mcp', {
    SUPERVISORD_URL: daemon.url,
    SUPERVISORD_USERNAME: auth.username,
    SUPERVISORD_PASSWORD: auth.password,
  });
  expect(client.getServerVersion()).toMatchObject({ name: 'supervisord-mcp', version });
  expect(await toolNames()).toEqual(manifestOf('supervisord-mcp').tools.map(({ name }) => name));
  expect(await call('stop_process', { name: 'web' })).toMatchObject({ success: true });
  expect((await call('list_processes')).data.processes).toMatchObject([{ name: 'web', state: 'STOPPED' }]);
  expect(await viewOf(client)).toMatchObject(VIEW);
});

test("with its form left empty, it follows the user's .env, also in being read-only", async () => {
  const dotenv = `SUPERVISORD_URL=${daemon.url}
SUPERVISORD_USERNAME=${auth.username}\nSUPERVISORD_PASSWORD=${auth.password}\nMCP_READ_ONLY=true`;
  const { call, toolNames } = await startBundle('supervisord-mcp', {}, dotenv);
  expect((await call('list_processes')).data.processes).toMatchObject([{ name: 'web' }]);
  expect(await toolNames()).not.toContain('stop_process');
});

test('with its form filled in, the Coder bundle reads a fleet', async () => {
  const coder = await startSimulator();
  onTestFinished(() => coder.close());
  coder.seedAgent({ name: 'upgrade-deps' });
  const { client, call, toolNames } = await startBundle('coder-fleet-mcp', {
    CODER_URL: coder.url,
    CODER_SESSION_TOKEN: coder.token,
    MCP_READ_ONLY: 'true',
  });
  expect((await call('list_agents')).data.agents).toMatchObject([{ name: 'upgrade-deps' }]);
  expect(await viewOf(client)).toMatchObject(VIEW);
  expect(await toolNames()).not.toContain('delete_agent');
});

test('with its form left empty and no .env, it starts and says what is missing', async () => {
  const { call, toolNames } = await startBundle('coder-fleet-mcp', {});
  expect(await toolNames()).toContain('delete_agent');
  expect((await call('list_agents')).error).toMatchObject({
    code: 'not_configured',
    message: expect.stringContaining('CODER_SESSION_TOKEN is not set'),
  });
});
