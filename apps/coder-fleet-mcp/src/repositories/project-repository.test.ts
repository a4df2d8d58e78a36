import { expect, test } from 'vitest';
import { signal } from '../../test/fakes.js';
import { ProjectRepository } from './project-repository.js';

const list = async () => [
  { id: '1', name: 'web', organization_name: 'a', display_name: 'Web App', active_version_id: 'v' },
  { id: '2', name: 'web', organization_name: 'b', active_version_id: 'v' },
  { id: '3', name: 'draft' },
];
const projects = new ProjectRepository({
  list,
  presets: async () => [{ name: 'First' }, { name: 'Usual', is_default: true }],
});

test.each([
  ['WEB APP', '1'],
  ['b/Web', '2'],
])('finds %s', async (name, id) => {
  expect((await projects.get(name, signal)).id).toBe(id);
});

test.each([
  ['web', 'ambiguous', 'a/web, b/web'],
  ['wbe', 'not_found', 'Nearest: web'],
  ['draft', 'upstream', 'Publish'],
])('refuses %s as %s', async (name, code, hint) => {
  await expect(projects.get(name, signal)).rejects.toMatchObject({
    code,
    hint: expect.stringContaining(hint),
  });
});

test('picks the named role, else the default', async () => {
  const role = (name) => projects.role({ name: 'web', active_version_id: 'v' }, name, signal);
  expect([await role('first'), await role(undefined)]).toMatchObject([{ name: 'First' }, { name: 'Usual' }]);
  await expect(role('usal')).rejects.toMatchObject({ hint: expect.stringContaining('Nearest: Usual') });
});
