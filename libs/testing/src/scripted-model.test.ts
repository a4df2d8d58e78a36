import { expect, onTestFinished, test } from 'vitest';
import { SIGNATURE, startScriptedModel } from './scripted-model.js';

const user = { role: 'user', content: 'Hello' };
const step = (call) => [
  user,
  { role: 'assistant', tool_calls: [{ id: 'a', ...call }] },
  { role: 'tool', tool_call_id: 'a' },
];

test.each([
  [{ messages: [user] }, 'Hi', 200, '"content":"Hi"'],
  [{ messages: step({ extra_content: SIGNATURE }) }, { calls: [['look', {}]] }, 200, 'thought_signature'],
  [{ messages: [user], store: false }, 'Hi', 400, 'store'],
  [{ messages: [user], tools: [{ additionalProperties: true }] }, 'Hi', 400, 'keyword'],
  [{ messages: [user, { role: 'assistant' }] }, 'Hi', 400, 'model turn'],
  [{ messages: step({}) }, 'Hi', 400, 'thought_signature'],
  [{ messages: step({ id: '' }) }, 'Hi', 400, 'pair up'],
])('answers request %# as Gemini is reported to', async (body, completion, status, words) => {
  const model = await startScriptedModel(() => completion);
  onTestFinished(model.close);
  const response = await fetch(model.url, { method: 'POST', body: JSON.stringify(body) });
  expect([response.status, await response.text()]).toEqual([status, expect.stringContaining(words)]);
});
