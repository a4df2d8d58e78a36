import fs from 'node:fs';
import { packageInfo } from '@quarterdeck/base';
import { startSimulator } from '@quarterdeck/coder-simulator';
import {
  cleanEnvironment,
  scriptedAgentCommand,
  startSupervisord,
  temporaryFolder,
} from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { checkNode, checkOnePassword } from '../src/doctor/machine.js';
import { checkServer } from '../src/doctor/server.js';
import { readSettings } from '../src/settings.js';
import { quarterdeck } from './command.js';
import { installation } from './installation.js';

async function examine(dotenv, args = [], more = {}) {
  const env = cleanEnvironment(more);
  fs.writeFileSync(env.QUARTERDECK_DOTENV, dotenv);
  fs.chmodSync(env.QUARTERDECK_DOTENV, 0o600);
  const { status, stdout } = await quarterdeck(env, 'doctor', '--json', ...args);
  const { checks } = JSON.parse(stdout);
  return { status, stdout, checks, faults: checks.filter((check) => check.status !== 'ok') };
}

test('with every backend up all is well, from a .env as Windows saves it', async () => {
  const [coder, daemon] = await Promise.all([startSimulator(), startSupervisord()]);
  onTestFinished(() => coder.close().then(daemon.stop));
  const lines = [
    `CODER_URL = ${coder.url} `,
    `export CODER_SESSION_TOKEN="${coder.token}"`,
    `SUPERVISORD_URL=${daemon.url} # mine`,
    `AGENT_COMMAND=${scriptedAgentCommand().join(' ')}`,
    'GEMINI_API_KEY=dummy-key',
  ];
  const { status, stdout, checks, faults } = await examine(`\uFEFF${lines.join('\r\n')}`);
  expect([status, faults]).toEqual([0, []]);
  expect(checks.filter(({ name }) => name === 'handshake')).toHaveLength(4);
  expect(stdout).not.toContain(coder.token);
});

test('a backend that is down is an error, and one that nobody set up is a warning unless it is asked for', async () => {
  const dotenv = `SUPERVISORD_URL=unix://${temporaryFolder()}/none.sock\nREQUEST_TIMEOUT=30s`;
  const { status, faults } = await examine(dotenv);
  expect(status).toBe(1);
  expect(faults).toEqual(
    expect.arrayContaining([
      expect.objectContaining({ part: 'quarterdeck-assistant', status: 'error', name: 'settings' }),
      expect.objectContaining({ part: 'supervisord-mcp', status: 'error' }),
      expect.objectContaining({ part: 'coder-fleet-mcp', status: 'warning' }),
    ]),
  );
  expect(faults.filter(({ repair }) => !repair)).toEqual([]);
  expect((await examine(dotenv, ['coder-fleet'])).status).toBe(1);
});

test('a broken .env is named once, with its line', async () => {
  expect(await examine('A=1\nB="open')).toMatchObject({
    status: 1,
    faults: [{ name: 'settings', detail: expect.stringContaining('line 2') }],
  });
});

test.each([
  [undefined, 'Install the 1Password CLI and run'],
  ['echo 2.30.0', 'Run `quarterdeck secrets`'],
  ['exit 1', 'again'],
])('with an op that does %s, unresolved references get their repair', async (script, words) => {
  const PATH = temporaryFolder();
  if (script) fs.writeFileSync(`${PATH}/op`, `#!/bin/sh\n${script}`, { mode: 0o755 });
  const env = cleanEnvironment({ PATH });
  fs.writeFileSync(env.QUARTERDECK_DOTENV, 'CODER_SESSION_TOKEN=op://v/i/f');
  expect(await checkOnePassword(readSettings(env, {}))).toMatchObject({
    status: 'warning',
    repair: expect.stringContaining(words),
  });
});

test('the repair for references in .env resolves them when it is followed', async () => {
  const PATH = temporaryFolder();
  fs.writeFileSync(`${PATH}/op`, '#!/bin/sh\nprintf value-1', { mode: 0o755 });
  const env = cleanEnvironment({ PATH });
  const file = `${temporaryFolder()}/mine.env`;
  fs.writeFileSync(file, 'MCP_AUTH_TOKEN=op://Mine/item/field\n', { mode: 0o600 });
  const { stdout } = await quarterdeck(env, 'doctor', 'todo', '--dotenv', file);
  const [, command, template] = /`quarterdeck (secrets.*)` once these lines are also in (\S+),/.exec(stdout);
  fs.copyFileSync(file, template);
  await quarterdeck(env, ...command.split(' '));
  expect(fs.readFileSync(file, 'utf8')).toBe('MCP_AUTH_TOKEN=value-1\n');
});

test('a setting that keeps a server from starting is named, and no rebuild is advised', async () => {
  expect(await examine('MCP_READ_ONLY=maybe', ['todo'])).toMatchObject({
    status: 1,
    faults: [
      { detail: 'MCP_READ_ONLY must be true or false.', repair: expect.stringMatching(/^Correct it in /) },
    ],
  });
});

test('a server that offers no tool is not well', async () => {
  expect((await examine('MCP_TOOLS=list_todo', ['todo'])).faults).toMatchObject([
    { name: 'handshake', status: 'warning', repair: expect.stringContaining('MCP_TOOLS') },
  ]);
});

test('a home folder that cannot be made is an error', async () => {
  const file = `${temporaryFolder()}/file`;
  fs.writeFileSync(file, '');
  expect(await examine('', ['todo'], { QUARTERDECK_HOME: `${file}/home` })).toMatchObject({
    status: 1,
    faults: ['home', 'backend'].map((name) => ({
      name,
      repair: expect.stringContaining('QUARTERDECK_HOME'),
    })),
  });
});

test('a server that has its secret but lacks another setting is an error', async () => {
  const env = cleanEnvironment({ CODER_SESSION_TOKEN: 'dummy-token' });
  const context = { root: packageInfo().root, signal: new AbortController().signal };
  expect(await checkServer('coder-fleet-mcp', readSettings(env, {}), env, false, context)).toContainEqual(
    expect.objectContaining({ status: 'error', detail: expect.stringContaining('CODER_URL') }),
  );
});

test('a bundle that is missing or does not speak MCP is an error', async () => {
  const deck = installation();
  fs.rmSync(deck.bin('todo-mcp'));
  fs.writeFileSync(
    deck.bin('coder-fleet-mcp'),
    "if (process.argv.includes('--manifest')) console.log('{}');",
  );
  const { status, stdout } = await deck.run('doctor', 'todo', 'coder-fleet');
  expect([status, stdout]).toEqual([
    1,
    expect.stringMatching(/error +program +todo-mcp is not built[^]*error +handshake[^]*gave no answer/),
  ]);
});

test('Node must be 20.19 or later', () => {
  expect(['20.9.0', '20.19.0', '24.1.0'].map((version) => checkNode(version).status)).toEqual([
    'error',
    'ok',
    'ok',
  ]);
});
