import { describe, expect, test } from 'vitest';
import { fleetOn } from './fleet.js';

const CALLS = [
  ['send_agent_input', { input: 'Go', when_busy: 'interrupt' }, 'busy'],
  ['cancel_agent_task', {}, 'busy'],
  ['stop_agent', {}, 'busy'],
  ['start_agent', {}, 'stopped'],
  ['delete_agent', {}, 'busy'],
];
const DIFF = 'diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+y\n';

describe.each(['chats', 'tasks'])('on %s', (generation) => {
  test.each(CALLS)(
    '%s reaches the agents that match and no other, after a dry run',
    async (tool, args, state) => {
      const { coder, call, writes } = await fleetOn(generation);
      const [, , other] = ['T-10', 't-9', 'other'].map((name) => coder.seedAgent({ name, state }));
      coder.seedWorkspace({ name: 't-desk' });
      const expected = { matched: ['t-9', 'T-10'], results: [{ success: true }, { success: true }] };

      const dry = await call(tool, { ...args, name_pattern: 't-*', dry_run: true });
      expect(dry.data).toMatchObject(expected);
      expect(dry.data.results[0].effect).toContain('"t-9"');
      expect(writes()).toEqual([]);

      expect((await call(tool, { ...args, name_pattern: 't-*' })).data).toMatchObject(expected);
      expect(writes().length).toBeGreaterThanOrEqual(2);
      const ids = [other.workspace.id, (other.chat ?? other.task).id, '/other.'];
      expect(writes().filter(({ path }) => ids.some((id) => path.includes(id)))).toEqual([]);
    },
  );
});

test.each([
  [{ name_pattern: 'x-*' }, 'not_found'],
  [{ name_pattern: '*', agent_name: 'agent-1' }, 'invalid_input'],
  [{ name_pattern: '*' }, 'limit_exceeded'],
])('refuses %j', async (args, code) => {
  const { coder, call, writes } = await fleetOn('chats');
  coder.seedAgents(201);
  expect((await call('delete_agent', args)).error.code).toBe(code);
  expect(writes()).toEqual([]);
});

test.each([
  ['delete_agent', { dry_run: true }],
  ['cancel_agent_task', {}],
  ['send_agent_input', { input: 'Go' }],
])('%s names all 200, also where their rows do not fit', async (tool, args) => {
  const { coder, call } = await fleetOn('chats');
  const state = (index) => (index % 50 ? 'idle' : 'failed');
  coder.seedAgents(200, (index) => ({ name: `${'x'.repeat(28)}-${index}`, state: state(index) }));
  const { data } = await call(tool, { name_pattern: '*', ...args });
  expect(data.results.length).toBeLessThan(200);
  expect(data.matched).toHaveLength(200);
});

test('keep_unfinished deletes only what is known to be pushed', async () => {
  const { coder, call } = await fleetOn('both');
  const pushed = { changes: { branch: 'b', pullRequest: 7 }, workingTree: [{ branch: 'b' }] };
  for (const seed of [
    { name: 'done' },
    { name: 'done-without-pr', changes: { branch: 'b', diff: DIFF } },
    { name: 'works', state: 'busy' },
    { name: 'delegates', subAgents: [{}] },
    { name: 'edits', workingTree: [{ branch: 'b', diff: DIFF }] },
    { name: 'fetched', changes: { branch: 'b' } },
    { name: 'other-branch', workingTree: [{ branch: 'next' }] },
    { name: 'second-repo', workingTree: [{ branch: 'b' }, { root: '/lib', branch: 'b' }] },
    { name: 'no-repo', workingTree: [] },
    { name: 'stopped', state: 'stopped' },
    { name: 'erred', state: 'error' },
    { name: 'asks', plan: 'A plan' },
    { name: 'task', kind: 'task' },
  ])
    coder.seedAgent({ ...pushed, ...seed });
  const { chat } = coder.seedAgent({ ...pushed, name: 'committed' });
  for (const command of ['git push', 'git add . && git commit -m More']) chat.step(command);
  const child = coder.seedAgent({ ...pushed, name: 'child-committed' }).chat.spawn('Help', { hold: true });
  child.step('git commit -m Part');
  child.answer('Done.');
  const long = coder.seedAgent({ ...pushed, name: 'committed-long-ago' }).chat;
  for (let step = 0; step < 150; step++) long.step(step ? 'ls' : 'git commit -m First');
  coder.seedAgent({ ...pushed, name: 'queued' }).chat.enqueue('Next');
  const { workspace } = coder.seedAgent({ ...pushed, name: 'deletion-cancelled' });
  workspace.build('delete');
  workspace.finish('canceled');

  const args = { name_pattern: '*', keep_unfinished: true };
  const deleted = ({ data }) => data.results.filter(({ kept }) => !kept).map(({ name }) => name);
  expect(deleted(await call('delete_agent', { ...args, dry_run: true }))).toEqual([
    'done',
    'done-without-pr',
  ]);
  const reply = await call('delete_agent', args);
  expect([reply.status, deleted(reply)]).toEqual(['warning', ['done', 'done-without-pr']]);
  expect(coder.deployment.liveWorkspaces).toHaveLength(16);
  expect(coder.deployment.workspaceNamed('works').status).toBe('running');
});

test('keep_unfinished spares an agent that is given work while it is looked at', async () => {
  const { coder, call } = await fleetOn('chats', { latencyMs: 30 });
  const { chat } = coder.seedAgent({
    name: 'fix',
    changes: { branch: 'b', pullRequest: 7 },
    workingTree: [{ branch: 'b' }],
  });
  const deleting = call('delete_agent', { agent_name: 'fix', keep_unfinished: true });
  await expect
    .poll(() => coder.requests.some(({ path }) => path.endsWith('/git')), { interval: 5 })
    .toBe(true);
  chat.begin('One more thing');
  expect((await deleting).data).toMatchObject({ kept: true, busy: true });
});

test('a workspace that a chat makes while its own is being deleted is named', async () => {
  const { coder, call, writes } = await fleetOn('chats', { buildMs: Infinity });
  const { chat } = coder.seedAgent({ name: 'fix' });
  const deleting = call('delete_agent', { agent_name: 'fix' });
  await expect.poll(() => writes().at(0)?.status).toBe(201);
  chat.begin('Sent from elsewhere');
  coder.settle();
  expect(await deleting).toMatchObject({
    status: 'warning',
    message: expect.stringContaining(chat.workspace.name),
  });
  expect((await call('list_agents')).data.workspaces_without_agent).toEqual([chat.workspace.name]);
});

test('of 200 long names, a reply says which are kept and how much was dropped', async () => {
  const { coder, call } = await fleetOn('chats');
  const seeds = coder.seedAgents(200, (index) => ({
    name: `${'x'.repeat(28)}-${index}`,
    state: index < 20 ? 'idle' : 'busy',
    changes: { branch: 'b', pullRequest: 7 },
    workingTree: [{ branch: 'b' }],
  }));
  const { data } = await call('delete_agent', { name_pattern: '*', keep_unfinished: true, dry_run: true });
  expect([data.matched.length, data.kept_agents.length]).toEqual([200, 180]);
  for (const { chat } of seeds.slice(20)) chat.enqueue('Later. '.repeat(100));
  const stopped = await call('stop_agent', { name_pattern: '*' });
  expect([stopped.message, stopped.data.matched.length]).toEqual([
    expect.stringContaining('Dropped 180'),
    200,
  ]);
});

test('keep_unfinished spares an agent whose log is too long to check', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgent({
    name: 'fix',
    turns: 501,
    changes: { branch: 'b', pullRequest: 7 },
    workingTree: [{ branch: 'b' }],
  });
  expect((await call('delete_agent', { agent_name: 'fix', keep_unfinished: true })).message).toMatch(
    /^Kept.*too long/,
  );
});
