import { expect, test, vi } from 'vitest';
import { callWithin, recordWith, workspaceWith } from '../../test/fakes.js';
import { Creator } from './creation.js';

const projects = {
  get: async () => ({ id: 't' }),
  role: async () => ({ name: 'Coder' }),
  parameters: async () => [],
  roleNames: async () => new Map(),
};

function attempt(request, found) {
  const create = vi.fn(async () => recordWith());
  const creator = new Creator({ create }, projects);
  return {
    create,
    result: creator.create(
      { name: 'fix', project: 'web', task: 'go', ...request },
      { quota: { spend: (_, __, work) => work() }, offers: { require: async () => ({ kind: 'chat' }) } },
      { ...callWithin(), directory: { find: async () => found } },
    ),
  };
}

test.each([
  ['a bad name', { name: 'a_b' }, {}, 'does not allow'],
  ['a reserved name', { name: 'new' }, {}, 'does not allow'],
  ['a task that is too long', { task: 'é'.repeat(131_000) }, {}, '255 KiB'],
  ['a taken name', {}, { workspace: workspaceWith() }, 'exists already'],
  [
    'to adopt from another project',
    { adopt: true },
    { workspace: workspaceWith({}, { template_id: 'x' }) },
    'its project',
  ],
  ['to adopt in another role', { adopt: true, role: 'Coder' }, { workspace: workspaceWith() }, 'its role'],
  [
    'to adopt what is being deleted',
    { adopt: true },
    { workspace: workspaceWith({ transition: 'delete' }) },
    'deletion',
  ],
])('refuses %s before it makes anything', async (_, request, found, words) => {
  const { create, result } = attempt(request, found);
  await expect(result).rejects.toThrow(words);
  expect(create).not.toHaveBeenCalled();
});

test.each([
  ['created', {}, 1],
  ['adopted', { workspace: workspaceWith() }, 1],
  ['existed', recordWith(), 0],
])('adopt makes only what is missing: %s', async (word, found, writes) => {
  const { create, result } = attempt({ adopt: true }, found);
  expect((await result).result).toBe(word);
  expect(create).toHaveBeenCalledTimes(writes);
});
