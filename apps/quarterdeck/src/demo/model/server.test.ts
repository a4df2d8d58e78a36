import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import { replyTo } from './replies.js';
import { startScriptedModel } from './server.js';

const model = await startScriptedModel();
afterAll(model.close);

const TOOLS = ['create_todo', 'list_todos', 'update_todo', 'send_todo_to_agent', 'restart_process'];
const post = (body) => fetch(`${model.env.GEMINI_BASE_URL}/chat/completions`, { method: 'POST', body });

async function complete(words, ...results) {
  const messages = [
    { role: 'user', content: [{ type: 'text', text: words }] },
    ...results.map((content) => ({ role: 'tool', content })),
  ];
  const tools = [...TOOLS, 'diagnose_process'].map((name) => ({ function: { name } }));
  const stream = await (await post(JSON.stringify({ messages, tools }))).text();
  const deltas = [...stream.matchAll(/^data: ({.*)/gm)].map(([, data]) => JSON.parse(data).choices[0].delta);
  const calls = deltas.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => call.function));
  return calls.length > 0
    ? calls.map(({ name, arguments: text }) => [name, JSON.parse(text)])
    : deltas.map(({ content }) => content ?? '').join('');
}

test.each([
  ['Add a todo: restart what needs me', 'create_todo', { title: 'restart what needs me' }],
  [
    'Remind me to call the dentist on Friday',
    'create_todo',
    { title: 'call the dentist', due_date: 'Friday' },
  ],
  ['What is due this week?', 'list_todos', { due_date_filter: 'this_week' }],
  ['please send todo #2 to an agent', 'send_todo_to_agent', { id: 2 }],
  ['Complete todo 3.', 'update_todo', { id: 3, status: 'completed' }],
  ['What needs me?', 'list_todos', { due_date_filter: 'overdue' }],
  ['Why is the mailer down?', 'diagnose_process', { name: 'mailer' }],
  ['Restart worker:worker_0.', 'restart_process', { name: 'worker:worker_0' }],
])('%j calls %s', async (words, tool, args) => {
  expect(await complete(words)).toEqual([[tool, args]]);
});

test('every example in its help leads to a call', async () => {
  const examples = [...(await complete('Write a poem')).matchAll(/^- (.+)/gm)];
  expect(examples).toHaveLength(9);
  for (const [, words] of examples) expect(await complete(words)).toBeInstanceOf(Array);
});

test('repeats a failure, and lists only what needs a person', async () => {
  const failure = 'Error (unavailable): It is down.';
  expect(await complete('Restart web', `${failure}\nNext: Wait.`)).toBe(`**Scripted model.** ${failure}`);
  const answer = await complete(
    'What needs me?',
    'Found 2.\nprocesses:\nname | state\nweb | RUNNING\nmailer | FATAL\ntotal_count: 2',
    `4.\nsessions:\n${[
      'status: running\n  title: A\n  requests:\n  - request_id: r',
      'status: failed\n  title: B',
      'status: finished\n  title: C\n  worktree:\n    removed: false',
      'status: finished\n  title: D\n  worktree:\n    removed: false\n    merged_commit: abc',
    ]
      .map((fields) => `- session_id: s\n  ${fields}\n`)
      .join('')}`,
    'None.\ntodos: none',
    failure,
  );
  expect(answer.split('\n- ').slice(1)).toEqual([
    'Process `mailer` is FATAL',
    'Session "A" waits for your answer',
    'Session "B" has failed',
    'Session "C" has work to merge',
    failure,
  ]);
});

test('whatever is said, it calls only what is on offer or answers with its label', () => {
  const opening = fc.constantFrom('', 'restart ', 'add todo ', 'list todos', 'why is ', 'inbox');
  const result = fc.tuple(fc.constantFrom('', 'todos:\n', 'agents:\n- '), fc.string());
  fc.assert(
    fc.property(opening, fc.string(), fc.array(result), fc.subarray(TOOLS), (start, rest, results, tools) => {
      const replies = results.map((parts) => ({ role: 'tool', text: parts.join('') }));
      const reply = replyTo([{ role: 'user', text: start + rest }, ...replies], tools);
      if (typeof reply === 'string') expect(reply).toMatch(/^\*\*Scripted model/);
      else expect([results, reply.filter(([tool]) => !tools.includes(tool))]).toEqual([[], []]);
    }),
    { seed: 1 },
  );
});

test('refuses what is no request', async () => {
  expect((await post('{')).status).toBe(400);
});
