import { describe, expect, test } from 'vitest';
import { fleetOn } from './fleet.js';

const question = { question: 'Which database?', options: ['SQLite', 'PostgreSQL'] };
const attentionIn = ({ data }) => data.agents.map(({ name, attention }) => `${name}: ${attention}`);

describe.each(['chats', 'esr'])('on %s', (generation) => {
  async function morning() {
    const fleet = await fleetOn(generation);
    for (const seed of [
      { name: 'asks', question, minutesAgo: 20 },
      { name: 'broke', state: 'error', minutesAgo: 10 },
      { name: 'broke-at-night', state: 'error', minutesAgo: 500 },
      { name: 'hangs', state: 'busy', minutesAgo: 45 },
      { name: 'merged', changes: { branch: 'b', pullRequest: 1, state: 'merged' } },
      { name: 'approved', changes: { branch: 'b', pullRequest: 2, approved: true } },
      { name: 'proposed', changes: { branch: 'b', pullRequest: 3 }, unread: false, minutesAgo: 5 },
      { name: 'read', unread: false },
      { name: 'unread', state: 'stopped', minutesAgo: 300 },
      { name: 'works', state: 'busy', minutesAgo: 29 },
    ])
      fleet.coder.seedAgent(seed);
    fleet.coder.seedAgent({ name: 'works-long', state: 'busy', minutesAgo: 120 }).chat.step();
    fleet.coder.seedAgent({ name: 'delegates', minutesAgo: 120 }).chat.spawn('Help', { hold: true });
    fleet.coder.autostop('broke-at-night');
    await expect.poll(() => fleet.coder.deployment.workspaceNamed('broke-at-night').status).toBe('stopped');
    return fleet;
  }

  test('needs_attention gives who needs a person, the most pressing first, each with reason and time', async () => {
    const { call } = await morning();
    const reply = await call('list_agents', { needs_attention: true });
    expect(attentionIn(reply)).toEqual([
      'broke: failed',
      'broke-at-night: failed',
      'asks: waits for a person',
      'hangs: stuck',
      'unread: unreviewed',
      'proposed: unreviewed',
    ]);
    for (const { status_reason } of reply.data.agents) expect(status_reason).toMatch(/\w/);
    const minutesAgo = ({ status_since }) => Math.round((Date.now() - Date.parse(status_since)) / 60_000);
    expect(reply.data.agents.map(minutesAgo)).toEqual([10, 0, 20, 45, 300, 5]);
  });

  test('the inbox has the same agents, each dated by its cause, until that is gone', async () => {
    const { call, attention } = await morning();
    const { items } = await attention();
    const minutesAgo = (since) => Math.round((Date.now() - Date.parse(since)) / 60_000);
    expect(items.map(({ subject, kind, since }) => [subject, kind, minutesAgo(since)])).toEqual([
      ['asks', 'agent_asks', 20],
      ['broke-at-night', 'agent_failed', 500],
      ['hangs', 'agent_stuck', 45],
      ['broke', 'agent_failed', 10],
      ['unread', 'agent_unreviewed', 300],
      ['proposed', 'agent_unreviewed', 5],
    ]);
    expect(items[3].summary).toContain('The chat failed.');
    expect((await attention()).items).toEqual(items);
    for (const { next } of items) expect((await call(next.tool, next.arguments)).success).toBe(true);

    await call('delete_agent', { agent_name: 'broke', force: true });
    await expect
      .poll(async () => (await attention()).items.map(({ subject }) => subject))
      .not.toContain('broke');
  });

  test('a plain list names trouble, and only counts the work to review', async () => {
    const { data, message } = await (await morning()).call('list_agents');
    expect(data.needs_attention).toEqual(['asks', 'broke', 'broke-at-night', 'hangs']);
    expect(message).toContain('2 have work to review');
  });

  test('a warm list takes the same requests with needs_attention, however many are stuck', async () => {
    const { coder, call } = await morning();
    await call('list_agents');
    coder.requests.length = 0;
    await call('list_agents', { needs_attention: true });
    expect(coder.requests.map(({ path }) => path.split('/').at(-1)).sort()).toEqual(
      generation === 'esr' ? ['chats', 'tasks', 'workspaces'] : ['chats', 'workspaces'],
    );
  });
});

test('a task is stuck when its report is old, after as long as the setting says', async () => {
  const { coder, call } = await fleetOn('tasks', {}, { CODER_STUCK_MINUTES: '5' });
  coder.seedAgent({ name: 'hangs', state: 'busy', minutesAgo: 6 });
  coder.seedAgent({ name: 'never-starts', state: 'starting', minutesAgo: 7 });
  coder.seedAgent({ name: 'works', state: 'busy', minutesAgo: 4 });
  coder.seedAgent({ name: 'proposed', changes: { branch: 'b', pullRequest: 3 } });
  expect(attentionIn(await call('list_agents', { needs_attention: true }))).toEqual([
    'never-starts: stuck',
    'hangs: stuck',
    'proposed: unreviewed',
  ]);
});

test('a chat whose progress cannot be read is not called stuck', async () => {
  const { coder, call } = await fleetOn('esr');
  coder.seedAgent({ name: 'fix', state: 'busy', minutesAgo: 45 });
  coder.inject({ kind: 'status', status: 500, path: '/messages' });
  expect((await call('list_agents', { needs_attention: true })).message).toBe(
    'None of 1 agent needs attention.',
  );
});

test('sorts by time and by cost, and totals the cost of all pages', async () => {
  const { coder, call } = await fleetOn('chats');
  coder.seedAgent({ name: 'a', costMicros: 100_000, minutesAgo: 3 });
  coder.seedAgent({ name: 'b', costMicros: 0, minutesAgo: 1 });
  coder.seedAgent({ name: 'c', costMicros: 200_000, minutesAgo: 2 });
  const list = async (args) => (await call('list_agents', args)).data;
  expect((await list({ sort: 'time' })).agents.map(({ name }) => name)).toEqual(['b', 'c', 'a']);
  expect(coder.requests.filter(({ path }) => path.endsWith('/cost'))).toEqual([]);
  expect((await list({ include_cost: true })).agents.map(({ cost_usd }) => cost_usd)).toEqual([0.1, 0, 0.2]);
  expect(await list({ sort: 'cost', limit: 1 })).toMatchObject({
    agents: [{ name: 'c' }],
    total_cost_usd: 0.3,
  });
});

test('a cost that Coder does not tell is null, never zero', async () => {
  const { coder, call } = await fleetOn('both');
  coder.seedAgent({ name: 'a-task', kind: 'task' });
  expect((await call('list_agents', { include_cost: true })).data.total_cost_usd).toBeNull();
  coder.seedAgent({ name: 'chat', costMicros: 1_500_000, unpricedRequests: 2 });
  expect(await call('list_agents', { sort: 'cost' })).toMatchObject({
    status: 'warning',
    message: expect.stringMatching(/\$1.50 or more.*1 agent is not known.*2 requests/),
    data: { agents: [{ cost_usd: 1.5 }, { cost_usd: null }], total_cost_usd: 1.5 },
  });
});

test('a task that autostop cut off needs attention', async () => {
  const { coder, call } = await fleetOn('tasks');
  coder.seedAgent({ name: 'fix', state: 'busy' });
  coder.autostop('fix');
  await expect.poll(async () => attentionIn(await call('list_agents'))).toEqual(['fix: stuck']);
});
