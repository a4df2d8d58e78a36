import path from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, settingsOf } from '../../test/support.js';
import { configuredAgents } from './profiles.js';

const agentsOf = (content: string | Buffer, env = {}): ReturnType<typeof configuredAgents> =>
  configuredAgents(settingsOf({ QUARTERDECK_HOME: folderWith({ 'profiles.json': content }), ...env }));

test('there is no agent until one is configured', () => {
  expect(configuredAgents(settingsOf())).toEqual([]);
  expect(agentsOf(' \n')).toEqual([]);
});

test('a profile has its own values and the variables that it lists', () => {
  const profile = { command: 'codex-acp -v', env: { NO_BROWSER: 1 }, pass_env: ['OPENAI_API_KEY', 'ABSENT'] };
  expect(agentsOf(JSON.stringify({ codex: profile }), { OPENAI_API_KEY: 'key' })).toMatchObject([
    {
      name: 'codex',
      command: ['codex-acp', '-v'],
      env: { NO_BROWSER: '1', OPENAI_API_KEY: 'key' },
      unset: ['ABSENT'],
    },
  ]);
});

test('an empty or null text counts as absent', () => {
  const [agent] = agentsOf('{"a": {"command": "x", "description": null, "mode": ""}}');
  expect([agent?.description, agent?.mode]).toEqual([expect.stringContaining('profile "a"'), undefined]);
});

test('AGENT_COMMAND is the default, then a profile of that name, then the first', () => {
  const file = '{"a": {"command": "a"}, "default": {"command": "d"}}';
  const programs = (env = {}): string[] => agentsOf(file, env).map(({ command }) => command[0]);
  expect(programs()).toEqual(['d', 'a']);
  expect(programs({ AGENT_COMMAND: 'mine' })).toEqual(['mine', 'a']);
});

test.each([
  ['gemini --acp', '', ['GEMINI_API_KEY']],
  ['npx @agentclientprotocol/codex-acp', '', ['OPENAI_API_KEY']],
  ['claude-agent-acp', '', []],
  ['gemini --acp', 'OPENAI_API_KEY', ['OPENAI_API_KEY']],
])('AGENT_COMMAND=%s with AGENT_PASS_ENV=%s gets %j', (AGENT_COMMAND, AGENT_PASS_ENV, names) => {
  const [agent] = agentsOf('', { AGENT_COMMAND, AGENT_PASS_ENV, GEMINI_API_KEY: 'g', OPENAI_API_KEY: 'o' });
  expect(Object.keys(agent?.env ?? {})).toEqual(names);
});

test('a relative program starts at the file, and ~ at the home folder', () => {
  const home = folderWith({ 'profiles.json': '{"a": {"command": ["./bin/a", "~/b", "./c"]}}' });
  const [agent] = configuredAgents(settingsOf({ QUARTERDECK_HOME: home, HOME: '/home/me' }));
  expect(agent?.command).toEqual([path.join(home, 'bin/a'), '/home/me/b', './c']);
});

const SAVED = '\ufeff{ // mine\r\n\u00a0"a ": { /* x */ "command": "a http://b/*,}*/", },\r\n}\r\n';
test.each([Buffer.from(SAVED), Buffer.from(SAVED, 'utf16le')])(
  'reads the file as people save it',
  (bytes) => {
    expect(agentsOf(bytes)).toMatchObject([{ name: 'a', command: ['a', 'http://b/*,}*/'] }]);
  },
);

test.each([
  [
    '{\n"a": {"command": "x" "env": {"K": "hidden"}}}',
    /profiles\.json cannot be used: it is not valid JSON \(line 2\)\.$/,
  ],
  ['[]', /an object with a key for each profile/],
  ['{"a": {}}', /a\.command: must be a command line/],
  ['{"a": {"command": "x", "passenv": []}}', /passenv/],
  ['{"a b": {"command": "x"}}', /the name "a b"/],
  ['{"a": {"command": "\'x"}}', /a\.command: a ' is never closed/],
])('refuses %s', (content, message) => {
  expect(() => agentsOf(content)).toThrow(message);
});

test('refuses a named file that is missing, and an unusable AGENT_COMMAND', () => {
  expect(() => agentsOf('', { AGENT_PROFILES_FILE: '~/absent.json' })).toThrow('does not exist');
  expect(() => agentsOf('', { AGENT_COMMAND: 'a "b' })).toThrow(/AGENT_COMMAND must be .* never closed/);
});

test('refuses a file that is not UTF-8 by its name, and one that is nested too deeply', () => {
  const latin1 = Buffer.from('{"a": {"command": "a", "env": {"PASSWORD": "pässword"}}}', 'latin1');
  expect(() => agentsOf(latin1)).toThrow(/profiles\.json is not UTF-8 text/);
  expect(() => agentsOf('['.repeat(20_000))).toThrow(
    /profiles\.json cannot be used: it is nested more than 100/,
  );
});

test('hosts for a sandbox that nobody asked for are refused, unless it is turned off', () => {
  const env = { AGENT_COMMAND: 'claude', AGENT_SANDBOX_ALLOW: 'example.com' };
  expect(() => agentsOf('', env)).toThrow('AGENT_SANDBOX=true');
  expect(agentsOf('', { ...env, AGENT_SANDBOX: 'false' })[0].sandbox).toBeUndefined();
  expect(agentsOf('', { ...env, AGENT_SANDBOX: 'true' })[0].sandbox.allow).toEqual(['example.com']);
});
