import { startSimulator } from '@quarterdeck/coder-simulator';
import { expect, onTestFinished, test } from 'vitest';
import { CoderClient } from '../src/index.js';
import { isUncertain } from '../src/rules.js';

async function open(seed, options = {}) {
  const simulator = await startSimulator({ generation: 'both', ...options });
  const coder = new CoderClient(simulator);
  onTestFinished(() => coder.close().then(simulator.close));
  const seeded = simulator.seedAgent({ name: 'fix', ...seed });
  return {
    simulator,
    coder,
    seeded,
    workspace: await coder.workspaces.findOwn('fix'),
    ...(await coder.probe()),
  };
}

test("Escape reaches a task's terminal", async () => {
  const { tasks, workspace } = await open({ kind: 'task', state: 'busy' });
  const task = await tasks.ofWorkspace(workspace);
  const terminal = tasks.terminalOf(task, workspace);
  expect(await terminal.state()).toEqual({ isWorking: true, takesKeys: true });
  await terminal.pressEscape();
  expect((await terminal.state()).isWorking).toBe(false);
  expect(() => tasks.terminalOf({ workspace_app_id: 'other' }, workspace)).toThrow('which of');
});

test('reports come newest first and once each, and logs oldest first', async () => {
  const { coder, workspace } = await open({ kind: 'task', turns: 1 });
  const { id, daemons } = workspace.latest_build;
  expect((await coder.outputs.reports(workspace.id)).map(({ state }) => state)).toEqual(['idle', 'working']);
  expect((await coder.outputs.buildLog(id)).at(-1).output).toBe('Apply complete!');
  expect((await coder.outputs.startupLog(daemons[0].id))[0].output).toBe('Cloning the repository');
});

test.each([
  [undefined, undefined],
  [5, { used: 1, budget: 5 }],
])('a quota of %s reads as %j', async (quota, expected) => {
  const { coder, workspace } = await open({}, { quota });
  expect(await coder.quota(workspace.organization_id)).toEqual(expected);
  expect(await coder.templates.cost(workspace.latest_build.template_version_id)).toBe(1);
});

test.each(['esr', 'chats'])('on %s it learns whether a chat can be created', async (generation) => {
  const { simulator, chats, workspace } = await open({}, { generation, role: 'service-account' });
  const organization = workspace.organization_id;
  expect(await chats.access.mayCreate(organization)).toBe(false);
  simulator.settings.role = 'owner';
  simulator.inject({ kind: 'unavailable', path: '/authcheck' });
  expect(await chats.access.mayCreate(organization)).toBe(true);
  expect((await chats.access.models(organization)).filter(({ is_default }) => is_default)).toHaveLength(1);
  simulator.inject({ kind: 'status', status: 404, times: 2 });
  expect([await chats.access.mayCreate(organization), await chats.access.models(organization)]).toEqual([
    undefined,
    undefined,
  ]);
  expect(chats.traits.timeShowsProgress).toBe(generation !== 'esr');
});

test('a gateway that is off is no outage, and is asked once', async () => {
  const { simulator, chats, seeded } = await open({ state: 'busy' }, { aiGateway: false });
  simulator.requests.length = 0;
  const error = await chats.interrupt(seeded.chat.id).catch((error) => error);
  expect([error.code, error.reason, isUncertain(error)]).toEqual(['forbidden', 'gateway_off', false]);
  expect(simulator.requests).toHaveLength(1);
});

test('events arrive until the signal closes their socket', async () => {
  const { simulator, chats, seeded } = await open({ state: 'busy' });
  const [events, controller] = [[], new AbortController()];
  const socket = await chats.watch((event) => events.push(event), controller.signal);
  seeded.chat.answer('Done.');
  await expect.poll(() => events[0]).toMatchObject({ kind: 'status_change', chat: { status: 'waiting' } });
  controller.abort();
  await socket.closed;
  await expect.poll(simulator.openSockets).toBe(0);
});

test('a scan gives the working trees, and nothing where its socket is refused', async () => {
  const { simulator, chats, seeded } = await open({ workingTree: [{ branch: 'fix' }] });
  const scan = () => chats.scanWorkingTrees(seeded.chat.id, new AbortController().signal);
  expect(await scan()).toMatchObject({ type: 'changes', repositories: [{ branch: 'fix' }] });
  simulator.inject({ kind: 'status', status: 403, path: '/stream/git' });
  expect(await scan()).toBeUndefined();
  await expect.poll(simulator.openSockets).toBe(0);
});
