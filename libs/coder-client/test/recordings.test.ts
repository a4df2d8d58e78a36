import fs from 'node:fs';
import { recordingsPath } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { Build } from '../src/workspaces.js';
import { coderWith } from './loopback.js';

const folder = recordingsPath('coder/recorded');

const raw = ({ transport }, { path }) => transport.parse(z.unknown(), { action: 'read', path });
const workspace = ({ coder }, _, id) => coder.workspaces.get(id);
const create = ({ coder }) => coder.workspaces.create({ name: 'a', template_id: 't' });
const remove = ({ coder }, _, id) => coder.workspaces.startBuild(id, 'delete');
const task = ({ tasks }) => tasks.get('id');
const resources = async (...args: [any, any]) => Build.parse({ resources: await raw(...args) });
const error = (code, words) => ({ thrown: { code, message: expect.stringContaining(words) } });
const built = (status, more = {}) => ({ latest_build: { status, ...more } });
const connected = (status, lifecycle_state) => built('running', { daemons: [{ status, lifecycle_state }] });

// The client has no use for organizations or a single template, so those are only read as JSON.
const CASES = {
  'app-proxy-303-login': [raw, error('authentication', '303')],
  'app-proxy-502-html': [
    raw,
    { thrown: { code: 'unavailable', message: 'Could not read: Coder answered 502.' } },
  ],
  'build-delete-201': [remove, { transition: 'delete', status: 'pending' }],
  'build-delete-409-already-active': [remove, error('conflict', '409: A workspace build is already active.')],
  'build-resources-400-job-running': [raw, error('invalid_input', "Job hasn't completed!")],
  'build-resources': [resources, { daemons: [{ name: expect.any(String) }] }],
  'organizations-list': [raw, [{ is_default: true }]],
  'task-create-404-no-template-version': [
    ({ tasks }) => tasks.create({}),
    error('not_found', 'create the task'),
  ],
  'task-get-400-not-a-uuid': [task, error('invalid_input', 'Invalid UUID')],
  'task-get-400-unknown-user': [task, error('invalid_input', 'queried user')],
  'task-get-idle': [task, { current_state: { state: 'idle', timestamp: '2025-11-10T10:40:12.875Z' } }],
  'task-get-starting': [task, { status: 'starting', current_state: undefined }],
  'task-get-working': [task, { current_state: { state: 'working', message: undefined } }],
  'task-logs-400-app-not-built': [({ tasks }) => tasks.logs('id'), error('invalid_input', 'sidebar app')],
  'task-logs': [
    async ({ tasks }) => (await tasks.logs('id')).logs[1],
    { id: 1, type: 'input', time: '2025-10-31T15:07:19.479Z' },
  ],
  'task-send-204': [async ({ tasks }) => ({ sent: await tasks.send('id', 'go') }), { sent: undefined }],
  'task-send-502-busy': [({ tasks }) => tasks.send('id', 'go'), error('conflict', 'busy')],
  'tasks-list': [({ tasks }) => tasks.listOwn(), [{ name: 'agent-16' }, { name: 'agent-17' }]],
  'template-get': [raw, { display_name: 'Alpha' }],
  'templates-list': [
    ({ coder }) => coder.templates.list(),
    [{ display_name: 'Alpha' }, { name: 'Beta', display_name: undefined }],
  ],
  'templateversion-presets': [
    ({ coder }) => coder.templates.presets('v'),
    [{ name: 'Coder', is_default: true }, { name: 'Operator' }, { is_default: false }],
  ],
  'templateversion-rich-parameters': [
    ({ coder }) => coder.templates.parameters('v'),
    [{ name: 'AI Prompt', required: false }, { name: 'system_prompt' }],
  ],
  'users-me-organizations': [raw, [{ is_default: true }]],
  'workspace-create-201': [create, { name: 'agent-01', ...built('pending') }],
  'workspace-create-400-bad-name': [create, error('invalid_input', 'name: Validation failed for tag')],
  'workspace-create-409-name-taken': [create, error('conflict', 'already exists')],
  'workspace-get-400-not-a-uuid': [workspace, error('invalid_input', 'Invalid UUID')],
  'workspace-get-agent-connecting': [workspace, connected('connecting', 'created')],
  'workspace-get-agent-starting': [workspace, connected('connected', 'starting')],
  'workspace-get-build-starting': [workspace, built('starting', { daemons: [] })],
  'workspace-get-deleting': [workspace, built('deleting')],
  'workspace-get-idle': [
    workspace,
    { ...connected('connected', 'ready'), latest_app_status: { state: 'idle' } },
  ],
  'workspace-get-working': [workspace, { latest_app_status: { state: 'working' } }],
  'workspaces-list': [
    ({ coder }) => coder.workspaces.listOwn(),
    [...Array(5).fill('running'), 'starting', 'starting', 'pending', 'starting'].map((status) =>
      built(status),
    ),
  ],
};

describe.skipIf(!folder)('traffic recorded from Coder 2.27', () => {
  test('every recording has a case', () => {
    const names = fs.readdirSync(folder).filter((name) => name.endsWith('.json'));
    expect(names.sort()).toEqual(
      Object.keys(CASES)
        .map((name) => `${name}.json`)
        .sort(),
    );
  });

  test.each(Object.entries(CASES))('%s', async (name, [act, expected]) => {
    const { request, response } = JSON.parse(fs.readFileSync(`${folder}/${name}.json`, 'utf8'));
    const { status, headers, body } = response;
    const text = body === null || typeof body === 'string' ? body : JSON.stringify(body);
    const client = await coderWith([
      http[request.method.toLowerCase()]('*', () => new HttpResponse(text, { status, headers })),
    ]);
    const result = await act(client, request, 'id').catch(({ code, message }) => ({
      thrown: { code, message },
    }));
    expect(result).toMatchObject(expected);
    expect(JSON.stringify(result)).not.toMatch(/environment_variables|"script"/);
  });
});
