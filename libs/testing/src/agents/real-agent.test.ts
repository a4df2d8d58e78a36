import fs from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { realAgent, TOKENS_PER_ANSWER } from './real-agent.js';
import { scriptFollower } from './script.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import { gemini } from './gemini.js';
import { type ModelMessage, requestOf } from './model.js';
import { opencode } from './opencode.js';

// The agents themselves run in the slow suite. These tests start none.

const said = (kind: ModelMessage['kind'], text = ''): ModelMessage => ({ kind, text });
const asking = (messages: ModelMessage[], tools: string[] = []) =>
  requestOf({ messages, tools, model: '', body: {} });
const CALL = [said('call'), said('result', 'Leith')];

describe('a script', () => {
  const { script, answer } = scriptFollower(claude.tools);
  const older = said('user', script({ say: 'Older' }));
  const prompt = said(
    'user',
    script({ run: 'ls' }, ({ results }) => ({ say: `To ${results[0]}` }), { fail: 429 }),
  );

  test.each([
    ['is picked by the newest prompt', [older, ...CALL, prompt], { tool: 'Bash' }],
    ['uses earlier results', [prompt, ...CALL], 'To Leith'],
    ['keeps its step after a message', [prompt, ...CALL, said('user', 'That was denied.')], 'To Leith'],
    [
      "keeps its step after the agent's own words",
      [prompt, ...CALL, said('model', '[Interrupted]')],
      'To Leith',
    ],
    ["ignores a child's prompt in a call", [prompt, said('call', older.text), CALL[1]], 'To Leith'],
    ['goes on in a later turn', [prompt, ...CALL, said('model', 'To Leith'), said('user')], { status: 429 }],
    ['says when it has ended', [older, said('model', 'Older'), said('user')], 'The script has ended.'],
  ])('%s', (_, messages, reply) => {
    expect({ reply: answer(asking(messages)) }).toMatchObject({ reply });
  });

  test('must be named', () => {
    expect(() => answer(asking([said('user', 'Hello')]))).toThrow('No prompt names a script');
  });
});

test.each([
  ['claude', claude, ['mcp__my-notes_1__add', 'AskUserQuestion'], 'mcp__my-notes_1__add'],
  ['codex', codex, ['request_user_input'], 'exec'],
  ['gemini', gemini, ['mcp_other_add', 'mcp_my-notes_add'], 'mcp_my-notes_add'],
  ['opencode', opencode, ['my_notes_add', 'question'], 'my_notes_add'],
])("%s's model takes each step with that agent's tools", (name, { tools }, offered, mcpTool) => {
  const { script, answer } = scriptFollower(tools);
  const take = (step, names = offered) => answer(asking([said('user', script(step))], names));
  for (const step of [{ write: '/p/a.txt', content: 'a' }, { read: '/p/a.txt' }, { run: 'cat /p/a.txt' }])
    expect(JSON.stringify(take(step))).toContain('/p/a.txt');
  expect(take({ server: 'my-notes', tool: 'add' })).toMatchObject({ tool: mcpTool });
  const question = { ask: 'Where to?', options: ['Leith', 'Bergen'] };
  expect(() => take(question, [])).toThrow(/no tool/i);
  if (name !== 'gemini') expect(JSON.stringify(take(question))).toMatch(/Where to\?.*Bergen/);
});

const anthropicBody = (prompt: string, hasCalled: boolean) => ({
  tools: [{ name: 'Bash' }],
  messages: [
    { role: 'user', content: prompt },
    ...(hasCalled
      ? [
          { role: 'assistant', content: [{ type: 'tool_use', id: '1', name: 'Bash', input: {} }] },
          { role: 'user', content: [{ type: 'tool_result', tool_use_id: '1', content: 'Leith' }] },
        ]
      : []),
  ],
});

const openAiBody = (prompt: string, hasCalled: boolean) => ({
  input: [
    { type: 'additional_tools', tools: [{ name: 'functions', tools: [{ name: 'exec' }] }] },
    { role: 'user', content: [{ text: prompt }] },
    ...(hasCalled
      ? [
          { type: 'custom_tool_call', call_id: '1', name: 'exec', input: '' },
          { type: 'custom_tool_call_output', call_id: '1', output: 'Leith' },
        ]
      : []),
  ],
});

test.each([
  ['claude', 'messages', anthropicBody, 'Bash', 'cache_read_input_tokens'],
  ['opencode', 'messages', anthropicBody, 'bash', 'cache_read_input_tokens'],
  ['codex', 'responses', openAiBody, 'exec', 'cached_tokens'],
] as const)("%s's model answers on /v1/%s", async (name, route, bodyOf, tool, cachedField) => {
  const agent = await realAgent(name);
  onTestFinished(() => agent.close());
  const post = (body: object) =>
    fetch(`${agent.url}/v1/${route}`, { method: 'POST', body: JSON.stringify(body) });
  const stream = async (body: object) => (await post(body)).text();
  const prompt = agent.script({ run: 'ls' }, ({ results }) => ({ say: results[0] }));

  expect(await stream({ messages: [], input: [] })).toContain(`"${cachedField}":0`);
  expect(agent.requests).toEqual([]);
  expect(await stream(bodyOf(prompt, false))).toContain(`"name":"${tool}"`);
  expect(await stream(bodyOf(prompt, true))).toMatch(/"text":"Leith"/);
  expect(await stream(bodyOf(prompt, true))).toContain(`"${cachedField}":${TOKENS_PER_ANSWER.cached}`);
  const failure = await post(bodyOf(agent.script({ fail: 429, message: 'Slow down' }), false));
  expect([failure.status, await failure.json()]).toMatchObject([429, { error: { message: 'Slow down' } }]);
});

test('Gemini CLI is given a key and no way of signing in, as a new user would have it', async () => {
  const { env, home, close } = await realAgent('gemini');
  onTestFinished(close);
  expect(env).toMatchObject({ HOME: home, GEMINI_API_KEY: expect.any(String) });
  const settings = JSON.parse(fs.readFileSync(`${home}/.gemini/settings.json`, 'utf8'));
  expect([settings.telemetry, settings.security]).toEqual([{ enabled: false }, undefined]);
});
