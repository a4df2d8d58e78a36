import { expect, test } from 'vitest';
import { folderWith, settingsOf } from '../../test/support.js';
import { accountVariables, secretsOf } from './credentials.js';
import { configuredAgents } from './profiles.js';

test('the account depends on the keys that a configured agent may read', () => {
  const env = { ANTHROPIC_API_KEY: 'a', OPENAI_API_KEY: 'o', GROQ_API_KEY: 'q', WINDOW_TOKEN: 'w' };
  const namesFor = (profiles: object): string[] => {
    const QUARTERDECK_HOME = folderWith({ 'profiles.json': JSON.stringify(profiles) });
    const settings = settingsOf({ ...env, QUARTERDECK_HOME });
    return accountVariables(settings).filter((name) => name in env);
  };
  expect(namesFor({})).toEqual([]);
  expect(namesFor({ codex: {} })).toEqual(['OPENAI_API_KEY', 'GROQ_API_KEY']);
  expect(namesFor({ a: 'unknown' })).toEqual(['ANTHROPIC_API_KEY', 'GROQ_API_KEY']);
  expect(namesFor({ claude: { env: { ANTHROPIC_API_KEY: 'x', GROQ_API_KEY: 'y' } } })).toEqual([]);
  expect(namesFor({ claude: { pass_env: ['WINDOW_TOKEN'] } })).toContain('WINDOW_TOKEN');
});

test("an agent's keys are secrets however short, and so are the credentials inside its variables", () => {
  const agents = configuredAgents(
    settingsOf({
      AGENT_COMMAND: 'claude,opencode',
      ANTHROPIC_API_KEY: 'sk-1',
      ANTHROPIC_BASE_URL: 'http://me:pw-2@127.0.0.1',
      OPENCODE_CONFIG_CONTENT: '{"model": "a/b", "options": {"apiKey": "sk-3", "token": "{env:T}"}}',
    }),
  );
  expect(new Set(agents.flatMap(secretsOf))).toEqual(new Set(['sk-1', 'pw-2', 'sk-3']));
});
