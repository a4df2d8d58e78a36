import { describe, expect, test } from 'vitest';
import { fleetOn } from './fleet.js';

const fix = { agent_name: 'fix' };
const briefly = { ...fix, timeout_seconds: 3 };
const statusesOf = (chat) => chat.family.map(({ status }) => status);

describe.each(['esr', 'chats'])('on %s', (generation) => {
  /** Its turns last until they are interrupted. */
  async function workingAgent(seed) {
    const fleet = await fleetOn(generation, { onTurn: () => ({ hold: true }) });
    return { ...fleet, ...fleet.coder.seedAgent({ name: 'fix', state: 'busy', ...seed }) };
  }

  test('a working agent that is stopped stays stopped', async () => {
    const { coder, call, chat, workspace } = await workingAgent();
    chat.enqueue('And then this');
    await call('stop_agent', briefly);
    coder.settle();
    expect([workspace.status, chat.status, chat.queue.length]).toEqual(['stopped', 'waiting', 0]);
    expect(workspace.builds).toHaveLength(2);
  });

  test('a working agent that is deleted leaves no workspace', async () => {
    const { coder, call, chat } = await workingAgent();
    chat.enqueue('And then this');
    await call('delete_agent', briefly);
    coder.settle();
    expect(coder.deployment.liveWorkspaces.map(({ name }) => name)).toEqual([]);
    expect(chat.archived).toBe(true);
  });

  test.each(['busy', 'idle'])('cancelling ends the sub-agents of a chat that is %s', async (state) => {
    const { call, chat } = await workingAgent({ state, subAgents: [{}, {}] });
    const { data } = await call('cancel_agent_task', fix);
    expect(statusesOf(chat)).toEqual(['waiting', 'waiting', 'waiting']);
    expect(data.interrupted).toBe(true);
  });
});

test('deleting ends a working sub-agent, and archives the chat', async () => {
  const { coder, call } = await fleetOn('chats');
  const { chat } = coder.seedAgent({ name: 'fix', subAgents: [{}] });
  const { status } = await call('delete_agent', briefly);
  expect([status, chat.archived, ...statusesOf(chat)]).toEqual(['ok', true, 'waiting', 'waiting']);
});

test('cancelling a chat that waits for a client tool leaves it idle', async () => {
  // The turn that an interrupt resumes ends by itself here, so that a client which only waits is seen to.
  const { coder, call } = await fleetOn('chats', { answerMs: 3000 });
  const { chat } = coder.seedAgent({ name: 'fix', state: 'requires_action' });
  await call('cancel_agent_task', fix);
  expect([chat.status, chat.turns]).toEqual(['waiting', 0]);
});

describe.each(['chats', 'tasks'])('on %s', (generation) => {
  test.each([
    ['restart_agent', 'idle'],
    ['start_agent', 'stopped'],
  ])('%s takes a member to the version that the template requires, in the same role', async (tool, state) => {
    const { coder, call } = await fleetOn(generation, { role: 'member' });
    coder.seedTemplate({ name: 'strict', presets: ['Coder', 'Reviewer'], requireActiveVersion: true });
    const { workspace } = coder.seedAgent({
      name: 'fix',
      template: 'strict',
      preset: 'Reviewer',
      outdated: true,
      state,
    });
    await call(tool, briefly);
    const { version, preset } = workspace.latest;
    expect([workspace.status, version.name, preset?.name]).toEqual(['running', 'v2', 'Reviewer']);
  });

  test('a restart updates a workspace that asks for automatic updates, and no other', async () => {
    const { coder, call } = await fleetOn(generation);
    const agents = coder.seedAgents(2, (index) => ({ outdated: true, automaticUpdates: index === 0 }));
    for (const { workspace } of agents) await call('restart_agent', { agent_name: workspace.name });
    expect(agents.map(({ workspace }) => workspace.latest.version.name)).toEqual(['v2', 'v1']);
  });

  test.each([[['restart_agent']], [['stop_agent', 'start_agent']]])(
    'the role outlasts %j where presets overlap',
    async (tools) => {
      const { coder, call } = await fleetOn(generation);
      coder.seedTemplate({
        name: 'overlap',
        parameters: [
          { name: 'cpus', default: '2' },
          { name: 'region', default: 'eu' },
        ],
        presets: [
          { name: 'Coder', parameters: { cpus: '4' } },
          { name: 'Operator', parameters: { cpus: '4', region: 'eu' } },
        ],
      });
      coder.seedAgent({ name: 'fix', template: 'overlap', preset: 'Coder' });
      for (const tool of tools) await call(tool, briefly);
      expect((await call('get_agent_details', fix)).data.agent.role).toBe('Coder');
    },
  );
});

test.each(['tasks-experimental', 'tasks', 'esr'])(
  'on %s a task whose deletion failed is still listed, and can be deleted',
  async (generation) => {
    const { coder, call } = await fleetOn(generation);
    const { workspace } = coder.seedAgent({ name: 'fix', kind: 'task' });
    const remove = () => call('delete_agent', { ...briefly, force: true });
    coder.failNextBuild();
    await remove();
    expect((await call('list_agents')).data.agents).toMatchObject([{ name: 'fix', status: 'failed' }]);
    expect([(await remove()).status, workspace.status]).toEqual(['ok', 'deleted']);
  },
);
