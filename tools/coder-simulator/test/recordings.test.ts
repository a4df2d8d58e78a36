import fs from 'node:fs';
import path from 'node:path';
import { recordingsPath } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { open } from './open.js';

const folder = recordingsPath('coder', 'recorded');
const names = folder
  ? fs
      .readdirSync(folder)
      .filter((file) => file.endsWith('.json'))
      .map((file) => file.slice(0, -5))
  : [];
const recording = (name) => JSON.parse(fs.readFileSync(path.join(folder, `${name}.json`), 'utf8'));

/** Every field of a JSON value as `path:type`. Nulls and the names of environment variables say nothing about shape. */
function fields(value, at = '') {
  if (value === null || at.endsWith('environment_variables')) return [];
  if (Array.isArray(value)) return [`${at}:array`, ...value.flatMap((item) => fields(item, `${at}[]`))];
  if (typeof value !== 'object') return [`${at}:${typeof value}`];
  return Object.entries(value).flatMap(([key, item]) => fields(item, `${at}.${key}`));
}

/** One recording lacks what was empty at that moment, so other recordings of the same type count too. */
function kinOf(name) {
  const bodies = (prefix) =>
    names.filter((other) => other.startsWith(prefix)).map((other) => recording(other).response.body);
  const workspaces = [...bodies('workspace-'), ...bodies('workspaces-list')[0].workspaces];
  if (name.startsWith('workspace-')) return workspaces;
  if (name.startsWith('task-get')) return bodies('task-get');
  if (name === 'workspaces-list') return [...bodies(name), { workspaces }];
  if (name === 'build-resources')
    return [...bodies(name), ...workspaces.map((workspace) => workspace.latest_build?.resources ?? [])];
  return bodies(name);
}

/** Brings about the situation of each recording, and gives the request for it. */
function situations(sim, name) {
  const [idle, busy, starting, gone] = ['idle', 'busy', 'starting', 'idle'].map(
    (state, index) => sim.seedAgent({ name: `agent-0${index + 2}`, state }).workspace,
  );
  const version = sim.template.active;
  const building = sim.deployment.createWorkspace('building', sim.deployment.me, {
    version,
    parameters: { 'AI Prompt': 'Work' },
  });
  const task = ({ id }) => `/api/experimental/tasks/dev/${id}`;
  const create = (name) => [
    'POST',
    '/organizations/coder/members/me/workspaces',
    { name, template_id: sim.template.id, template_version_preset_id: version.presets[0].id },
  ];
  const remove = ({ id }) => ['POST', `/workspaces/${id}/builds`, { transition: 'delete' }];
  const get = ({ id }) => ['GET', `/workspaces/${id}`];
  gone.build('delete');
  if (name === 'app-proxy-502-html') idle.latest.agent.status = 'disconnected';
  if (name === 'workspace-get-agent-connecting') starting.latest.agent.status = 'connecting';
  return {
    'app-proxy-303-login': ['GET', `/@dev/${idle.name}.${idle.id}/apps/ccw/status`, undefined, {}],
    'app-proxy-502-html': ['GET', `/@dev/${idle.name}.${idle.id}/apps/ccw/status`],
    'build-delete-201': remove(idle),
    'build-delete-409-already-active': remove(building),
    'build-resources-400-job-running': ['GET', `/workspacebuilds/${building.latest.id}/resources`],
    'build-resources': ['GET', `/workspacebuilds/${idle.latest.id}/resources`],
    'task-get-idle': ['GET', task(idle)],
    'task-get-starting': ['GET', task(building)],
    'task-get-working': ['GET', task(busy)],
    'task-logs-400-app-not-built': ['GET', `${task(building)}/logs`],
    'task-logs': ['GET', `${task(idle)}/logs`],
    'task-send-204': ['POST', `${task(idle)}/send`, { input: 'More' }],
    'task-send-502-busy': ['POST', `${task(busy)}/send`, { input: '\u001b' }],
    'template-get': ['GET', `/templates/${sim.template.id}`],
    'templateversion-presets': ['GET', `/templateversions/${version.id}/presets`],
    'templateversion-rich-parameters': ['GET', `/templateversions/${version.id}/rich-parameters`],
    'workspace-create-201': create('fresh'),
    'workspace-create-400-bad-name': create('agent-invalid@name'),
    'workspace-create-409-name-taken': create('agent-02'),
    'workspace-get-agent-connecting': get(starting),
    'workspace-get-agent-starting': get(starting),
    'workspace-get-build-starting': get(building),
    'workspace-get-deleting': get(gone),
    'workspace-get-idle': get(idle),
    'workspace-get-working': get(busy),
  };
}

test.skipIf(!folder).each(folder ? names : ['the recordings'])('agrees with %s', async (name) => {
  const sim = await open({ generation: 'tasks-2.27' });
  const { request, response } = recording(name);
  const actual = await sim.call(
    ...(situations(sim, name)[name] ?? [request.method, request.path, request.body]),
  );
  expect(actual.status).toBe(response.status);
  expect([...actual.headers.keys()]).toEqual(
    expect.arrayContaining(Object.keys(response.headers).filter((header) => header.startsWith('x-'))),
  );
  if (response.body === null) expect(actual.text).toBe('');
  else if (typeof response.body === 'string')
    expect(actual.headers.get('content-type')).toMatch(/^text\/html/);
  else if (response.status >= 400) expect(actual.body).toEqual(response.body);
  else {
    const known = new Set(kinOf(name).flatMap((body) => fields(body)));
    expect(fields(actual.body).length).toBeGreaterThan(3);
    expect([...new Set(fields(actual.body))].filter((field) => !known.has(field))).toEqual([]);
  }
});
