import path from 'node:path';
import { expect, test } from 'vitest';
import { folderWith, settingsOf } from '../../test/support.js';
import { PRESETS } from '../presets/index.js';
import { adviceOnMissingProgram } from './preset-names.js';
import { type ConfiguredAgent, configuredAgents } from './profiles.js';

const DOTENV = 'ANTHROPIC_API_KEY=a\nANTHROPIC_BASE_URL=url\nOPENAI_API_KEY=o\nGEMINI_API_KEY=g\nEXTRA=x';

function agentsOf(AGENT_COMMAND: string, profiles = {}, env = {}): ConfiguredAgent[] {
  const home = folderWith({ 'profiles.json': JSON.stringify(profiles), '.env': DOTENV });
  const places = { QUARTERDECK_HOME: home, QUARTERDECK_DOTENV: path.join(home, '.env') };
  return configuredAgents(settingsOf({ ...places, AGENT_COMMAND, ...env }));
}

const summaryOf = (agents: ConfiguredAgent[]): string[] =>
  agents.map(({ name, preset, command }) => `${name} ${preset}: ${command.join(' ')}`);

test.each(PRESETS)(
  '$name is named in AGENT_COMMAND or in any form of a profile',
  ({ name, title, command }) => {
    const expected = { preset: name, command };
    for (const word of [name, name.toUpperCase(), title])
      expect(agentsOf(word)).toMatchObject([{ name, ...expected }]);
    const profiles = {
      [name]: {},
      a: { preset: name },
      b: { command: name },
      c: { command: [name] },
      d: name,
    };
    expect(agentsOf('', profiles)).toMatchObject(
      Object.keys(profiles).map((key) => ({ name: key, ...expected })),
    );
  },
);

test.each(['codex,claude', ' codex , claude, ', 'codex claude', 'codex;claude,codex'])(
  'AGENT_COMMAND=%s names two, and the first is the default',
  (line) => {
    expect(agentsOf(line, { default: 'other' }).map(({ name }) => name)).toEqual(['codex', 'claude']);
  },
);

test.each([
  ['codex-acp', 'codex', 'codex-acp'],
  ['npx -y @agentclientprotocol/codex-acp@2.13.0', 'codex', undefined],
  ['/opt/bin/claude-agent-acp', 'claude', undefined],
  ['/opt/wrappers/gemini', 'gemini', undefined],
  ['gemini --experimental-acp', 'gemini', undefined],
  ['gemini --skip-trust', 'gemini', 'gemini --acp --skip-trust'],
  ['opencode acp --port 1,2', 'opencode', undefined],
])('the command %s is recognised, and also offered as %s', (line, preset, completed) => {
  const rest = `${preset}: ${completed ?? line}`;
  expect(summaryOf(agentsOf(line))).toEqual([`default ${rest}`, `${preset} ${rest}`]);
  expect(summaryOf(agentsOf('', { mine: line }))).toEqual([`mine ${rest}`]);
});

test("a model's name makes no preset, and gets a profile no key", () => {
  const profiles = { a: 'other --model gemini-3', b: 'other --model=google/gemini-3' };
  for (const { preset, env } of agentsOf('', profiles)) expect([preset, env]).toEqual([undefined, {}]);
});

test('a profile refines the preset of its name', () => {
  const profiles = {
    a: 'a',
    claude: { command: 'wrapper', mode: 'plan', env: { A: 1 }, pass_env: ['EXTRA'] },
  };
  const agents = agentsOf('claude', profiles);
  expect(summaryOf(agents)).toEqual(['claude claude: wrapper', 'a undefined: a']);
  expect(agents[0]).toMatchObject({ mode: 'plan', env: { A: '1', EXTRA: 'x', ANTHROPIC_API_KEY: 'a' } });
  expect(agentsOf('claude-agent-acp', profiles).map(({ name }) => name)).toEqual(['default', 'a', 'claude']);
});

test("each agent gets its own keys from .env, and no other's", () => {
  expect(agentsOf('claude,codex', { gemini: {}, other: 'other' }).map(({ env }) => env)).toEqual([
    { ANTHROPIC_API_KEY: 'a', ANTHROPIC_BASE_URL: 'url' },
    { OPENAI_API_KEY: 'o' },
    { GEMINI_API_KEY: 'g' },
    {},
  ]);
  const [codex] = agentsOf('codex', {}, { AGENT_PASS_ENV: 'EXTRA', OPENAI_API_KEY: 'exported' });
  expect([codex?.env, codex?.unset]).toEqual([{ OPENAI_API_KEY: 'exported', EXTRA: 'x' }, []]);
});

test('a profile with a key of its own is not given the usual one', () => {
  const env = { ANTHROPIC_AUTH_TOKEN: 'theirs', ANTHROPIC_BASE_URL: 'elsewhere' };
  expect(agentsOf('', { claude: { env } })[0]?.env).toEqual(env);
});

test.each([
  ['claude,codx', {}, 'codex'],
  ['', { fast: { preset: 'gemnii' } }, 'gemini'],
  ['', { cluade: {} }, 'claude'],
])('a misspelt preset gets the list: %s %j', (line, profiles, meant) => {
  expect(() => agentsOf(line, profiles)).toThrow(
    `(did you mean ${meant}?). The presets are claude, codex, gemini, opencode.`,
  );
});

test.each([
  ['codex', 'Install Codex with `npm install -g @agentclientprotocol/codex-acp'],
  ['/absent/codex-acp', 'Or name the preset codex'],
  ['cluade', 'did you mean claude?'],
])('the missing program of %s gets advice', (line, advice) => {
  expect(adviceOnMissingProgram(agentsOf(line)[0]!)).toContain(advice);
});
