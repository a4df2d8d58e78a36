import { createContext, Settings } from '@quarterdeck/base';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { startAssistant } from '../src/assistant.js';
import { SETTING_SPECS, SETTINGS } from '../src/settings.js';
import { clientOf, TOKEN } from './assistant.js';

test('Gemini adds a todo and completes it in the next turn', { timeout: 300_000 }, async () => {
  const sources = { program: 'quarterdeck-assistant', specs: withCommonSettings(SETTING_SPECS) };
  const yours = new Settings({ ...sources, env: process.env });
  expect(yours.get(SETTINGS.apiKey), 'Set GEMINI_API_KEY').toBeDefined();
  // Only the model's and the network's settings are taken, so that your own todos and servers stay out of it.
  const taken = yours.specs
    .filter(({ name }) => /^GEMINI_|_PROXY$|_CA_FILE$/.test(name))
    .map(({ name }) => [name, yours.text(name)]);
  const env = {
    ...Object.fromEntries(taken),
    HOME: temporaryFolder(),
    QUARTERDECK_DOTENV: '/dev/null',
    APP_PORT: '0',
    MCP_AUTH_TOKEN: TOKEN,
    REQUEST_TIMEOUT: '120',
  };
  const assistant = await startAssistant(createContext(new Settings({ ...sources, env }), process.stderr), {
    auth: true,
    childLog: process.stderr,
  });
  onTestFinished(assistant.close);
  const { chat, tool } = clientOf(assistant.url);
  for (const message of ['Remind me to call the dentist on Friday', 'I have called. Tick it off.'])
    expect((await chat({ message, thread_id: 'live' })).error).toBeUndefined();
  const [todo] = (await tool('list_todos', { status: 'all' })).data.todos;
  expect([todo.title, todo.status, new Date(todo.due_date).getUTCDay()]).toEqual([
    expect.stringMatching(/dentist/i),
    'completed',
    5,
  ]);
});
