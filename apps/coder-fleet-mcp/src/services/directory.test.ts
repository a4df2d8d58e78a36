import { AppError } from '@quarterdeck/base';
import { expect, test } from 'vitest';
import { conversationWith, signal, workspaceWith } from '../../test/fakes.js';
import { Directory } from './directory.js';

const agent = (name, template_name, status) => ({
  workspace: workspaceWith({ status }, { name, template_name }),
  conversation: conversationWith(),
});
const fleet = [
  agent('a-10', 'web', 'running'),
  agent('a-9', 'web', 'stopped'),
  agent('b', 'data', 'running'),
];
const projects = {
  roleNames: async () => new Map(),
  get: async (name) =>
    name === 'unused' ? { id: 'u' } : Promise.reject(new AppError('not_found', 'No project.', { hint: '' })),
};
const directory = new Directory({ lookUpAll: async () => fleet }, projects, {
  mark: async (records) => records,
});

test.each([
  [{}, ['a-9', 'a-10', 'b']],
  [{ status: 'idle', project: 'WEB' }, ['a-10']],
  [{ project: 'unused' }, []],
])('filters by %j', async (filter, names) => {
  expect((await directory.list(filter, signal)).agents.map(({ agent }) => agent.name)).toEqual(names);
});

test('a misspelt project is an error', async () => {
  await expect(directory.list({ project: 'wbe' }, signal)).rejects.toThrow('No project.');
});

test('an unknown name is reported even when suggestions fail', async () => {
  const agents = {
    find: async () => ({}),
    list: () => Promise.reject(new AppError('timeout', 'Slow.', { hint: '' })),
  };
  await expect(new Directory(agents, projects).require('x', signal)).rejects.toMatchObject({
    code: 'not_found',
  });
});
