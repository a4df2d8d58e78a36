import { startSimulator } from '@quarterdeck/coder-simulator';
import { expect, onTestFinished, test } from 'vitest';
import { CoderClient } from '../src/index.js';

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
