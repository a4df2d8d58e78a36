import { expect, test } from 'vitest';
import { GAVE_UP } from '../src/index.js';
import { open, say } from './open.js';

const parts = (chat, type) =>
  chat.messages.flatMap(({ content }) => content.filter((part) => part.type === type));
const tools = (chat) => parts(chat, 'tool-call').map(({ tool_name }) => tool_name);
const lastWords = (chat) => parts(chat, 'text').at(-1).text;

async function chatOnNewWorkspace(sim, more) {
  const { body } = await sim.call('POST', '/users/me/workspaces', {
    name: 'a',
    template_id: sim.template.id,
  });
  const { id } = (await sim.createChat({ workspace_id: body.id, ...more })).body;
  sim.settle();
  return sim.deployment.chats.get(id);
}

test('a chat that begins before its workspace gives up, unless told to wait for it', async () => {
  expect(lastWords(await chatOnNewWorkspace(await open()))).toContain(GAVE_UP);
  const told = await chatOnNewWorkspace(await open(), { system_prompt: 'Call start_workspace first.' });
  expect([tools(told), lastWords(told)]).toEqual([['start_workspace', 'execute'], 'Done: first']);
});

test('a chat that waits for a build gives up when it fails', async () => {
  const sim = await open();
  sim.failNextBuild({ message: 'no image' });
  expect(lastWords(await chatOnNewWorkspace(sim, { system_prompt: 'start_workspace' }))).toContain(
    'no image',
  );
});

test('a working chat starts its stopped workspace and replaces its deleted one', async () => {
  const sim = await open();
  const { chat, workspace } = sim.seedAgent({ name: 'a', state: 'busy' });
  workspace.build('stop');
  sim.settle();
  expect([workspace.status, chat.status]).toEqual(['running', 'running']);
  workspace.build('delete');
  sim.settle();
  expect(sim.deployment.liveWorkspaces.map(({ name }) => name)).toEqual([expect.stringMatching(/^web-app-/)]);
  chat.release();
  expect(lastWords(chat)).toBe('Done: Work on a');
});

test('a message starts a stopped workspace, which a sub-agent has no tool for', async () => {
  const sim = await open();
  const { chat, workspace } = sim.seedAgent({ name: 'a', subAgents: [{}] });
  sim.autostop('a');
  sim.settle();
  expect(workspace.status).toBe('stopped');
  chat.send('more');
  sim.settle();
  expect([workspace.status, lastWords(chat)]).toEqual(['running', 'Done: more']);
});

test('a sub-agent outlasts the interruption of its parent, and prevents archiving', async () => {
  const sim = await open();
  const { chat } = sim.seedAgent({ name: 'a', state: 'busy', subAgents: [{}, { state: 'error' }] });
  const archive = ({ id }) => sim.status('PATCH', `/chats/${id}`, { archived: true });
  await sim.call('POST', `/chats/${chat.id}/interrupt`);
  sim.settle();
  expect(await sim.get('/chats')).toMatchObject([
    { status: 'waiting', children: [{ status: 'running', parent_chat_id: chat.id }, { status: 'error' }] },
  ]);
  expect([await archive(chat), await archive(chat.children[0])]).toEqual([409, 400]);
  await sim.call('POST', `/chats/${chat.children[0].id}/interrupt`);
  sim.settle();
  expect(await archive(chat)).toBe(204);
});

test('on 2.34 archiving stops the whole family', async () => {
  const sim = await open({ generation: 'esr' });
  const { chat } = sim.seedAgent({ name: 'a', state: 'busy', subAgents: [{}] });
  expect(await sim.status('PATCH', `${sim.chats}/${chat.id}`, { archived: true })).toBe(204);
  expect(chat.family.map(({ status, archived }) => status === 'waiting' && archived)).toEqual([true, true]);
});

test('on 2.34 an interrupting message waits in the queue of a waiting chat', async () => {
  const sim = await open({ generation: 'esr', holdQueue: true });
  const { chat } = sim.seedAgent({ name: 'a', state: 'busy' });
  await sim.call('POST', `${sim.chats}/${chat.id}/messages`, say('now', { busy_behavior: 'interrupt' }));
  expect([chat.status, chat.queue.length]).toEqual(['waiting', 1]);
  sim.settle();
  expect(lastWords(chat)).toBe('Done: now');
});

test.each([
  ['esr', 'waiting'],
  ['chats', 'running'],
])('on %s, interrupting a chat that requires action leaves it %s', async (generation, status) => {
  const sim = await open({ generation });
  const { chat } = sim.seedAgent({ name: 'a', state: 'requires_action' });
  expect((await sim.call('POST', `${sim.chats}/${chat.id}/interrupt`)).body.status).toBe(status);
});

test.each([
  ['esr', false],
  ['chats', true],
])('on %s, whether a step within a turn moves updated_at is %s', async (generation, moves) => {
  const { chat } = (await open({ generation })).seedAgent({ name: 'a', state: 'busy' });
  const before = chat.updatedAt;
  chat.step();
  expect(chat.updatedAt > before).toBe(moves);
});

test('cost covers the family, under the names of the release', async () => {
  const costOn = async (generation) => {
    const sim = await open({ generation });
    const seed = { name: 'a', costMicros: 500, unpricedRequests: 2, subAgents: [{ state: 'idle' }] };
    return sim.get(`${sim.chats}/${sim.seedAgent(seed).chat.id}/cost`);
  };
  expect(await costOn('esr')).toEqual({ message: 'Route not found.' });
  expect(await costOn('chats-experimental')).toMatchObject({ unpriced_messages_having_usage_count: 2 });
  expect(await costOn('chats')).toMatchObject({ total_cost_micros: 13_000, unpriced_request_count: 2 });
});

test('in plan mode a turn ends with a plan in a file, or with a question', async () => {
  const question = { question: 'Which?', options: ['This', 'That'] };
  const sim = await open({ onTurn: (_, prompt) => (prompt === 'ask' ? { question } : undefined) });
  const chat = sim.deployment.chats.get((await sim.createChat({ plan_mode: 'plan' })).body.id);
  const send = async (...message) => {
    await sim.call('POST', `/chats/${chat.id}/messages`, say(...message));
    sim.settle();
  };
  sim.settle();
  expect(await sim.get(`/chats/files/${parts(chat, 'tool-result').at(-1).result.file_id}`)).toContain(
    '# Plan',
  );
  await send('ask');
  expect(parts(chat, 'tool-call').at(-1).args.questions[0].options[1].label).toBe('That');
  await send('go', { plan_mode: '' });
  expect(lastWords(chat)).toBe('Done: go');
});

test('a turn runs the command of its prompt, and a hook can hold it', async () => {
  const sim = await open({ onTurn: () => ({ hold: true }) });
  const { chat } = sim.seedAgent({ name: 'a' });
  chat.send('Run `echo hello` please');
  sim.settle();
  expect([chat.status, parts(chat, 'tool-call').at(-1).args]).toEqual(['running', { command: 'echo hello' }]);
  chat.release();
  expect([chat.status, parts(chat, 'tool-result').at(-1).result.output]).toEqual(['waiting', 'hello']);
});

test('a branch is unknown until git asks for credentials, and has no counts without a pull request', async () => {
  const sim = await open();
  const { chat } = sim.seedAgent({ name: 'a' });
  expect(await sim.get(`/chats/${chat.id}/diff`)).toEqual({ chat_id: chat.id });
  chat.learnBranch({ branch: 'fix', diff: 'diff --git a/a b/a\n+a\n', unlinked: true });
  expect(await sim.get(`/chats/${chat.id}/diff`)).not.toHaveProperty('diff');
  expect((await sim.get(`/chats/${chat.id}`)).diff_status).toMatchObject({
    url: expect.stringContaining('/tree/fix'),
    changed_files: 0,
  });
});
