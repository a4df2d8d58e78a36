import { expect, test } from 'vitest';
import { callWithin, signal, workspaceWith } from '../../test/fakes.js';
import { TaskSource } from './task-source.js';

test('says that the task exists when its workspace cannot be read', async () => {
  const source = new TaskSource(
    { create: async () => ({ id: 't', workspace_id: 'w' }) },
    { get: async () => undefined },
  );
  await expect(source.create({ name: 'fix', task: 'go', project: {} }, signal)).rejects.toThrow(
    'The task "fix" was created',
  );
});

test('cannot adopt a workspace', async () => {
  await expect(new TaskSource({}, {}).attach(workspaceWith())).rejects.toMatchObject({ code: 'conflict' });
});

test('gives the log newest first', async () => {
  const tasks = {
    ofWorkspace: async () => ({ id: 't' }),
    logs: async () => ({ logs: [{ id: 0, type: 'input' }, { id: 1 }], snapshot: true }),
  };
  const conversation = await new TaskSource(tasks, {}).find(workspaceWith(), signal);
  expect(await conversation.readLog(() => true, signal)).toMatchObject({
    entries: [{ type: 'output' }, { type: 'input' }],
    isSnapshot: true,
  });
});

test('presses no key in a terminal that would take it for a prompt', async () => {
  const terminalOf = () => ({ state: async () => ({ isWorking: true, takesKeys: false }) });
  const source = new TaskSource({ ofWorkspace: async () => ({ id: 't' }), terminalOf }, {});
  await expect((await source.find(workspaceWith(), signal)).interrupt({}, callWithin())).rejects.toThrow(
    'ACP',
  );
});
