import { createContext, Settings } from '@quarterdeck/base';
import { listen } from '@quarterdeck/http/server';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import { cleanEnvironment } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { wireForInspection } from '../src/assistant.js';
import { createApp } from '../src/http/app.js';
import { SETTING_SPECS } from '../src/settings.js';
import { clientOf, openAssistant, socketTo } from './assistant.js';

const RULES = {
  'GET /': 'public',
  'GET /assets/{file}': 'public',
  'GET /openapi.json': 'public',
  'GET /docs': 'public',
  'GET /health': 'public',
  'GET /.well-known/oauth-protected-resource': 'public',
  'GET /auth/options': 'public',
  'POST /auth/session': 'public',
  'POST /auth/oauth/begin': 'public',
  'POST /auth/oauth/finish': 'public',
  'GET /api/status': '*:read',
  'POST /api/tools/{server}/{tool}': '*:read',
  'POST /api/reads/{server}/{tool}': '*:read',
  'GET /api/inbox': '*:read',
  'GET /threads': '*:read',
  'GET /threads/{id}': '*:read',
  'POST /chatkit': '*:read',
  'DELETE /threads/{id}': '*:write',
  'GET /ws/threads/{id}': '*:read',
  'PATCH /threads/{id}': '*:write',
  'DELETE /threads/{id}/turn': '*:write',
  'POST /threads/{id}/retry': '*:write',
  'POST /chat/turns': '*:write',
  'POST /chat/stream': '*:write',
  'POST /chat/approvals/{id}': '*:write',
  'GET /ws/chat': '*:write',
  'GET /metrics': 'read',
  'GET /api/rules': 'admin',
};

async function serveApp(change = () => {}) {
  const log = { write() {} };
  const specs = withCommonSettings(SETTING_SPECS);
  const settings = new Settings({ program: 'quarterdeck-assistant', specs, env: cleanEnvironment() });
  const app = createApp(wireForInspection(createContext(settings, log)));
  change(app);
  const listener = await listen(app.fetch, { host: '127.0.0.1', port: 0 });
  onTestFinished(() => listener.close());
  return { app, ...clientOf(listener.origin) };
}

test("/openapi.json lists exactly Hono's routes, each with its rule", async () => {
  const { app, json } = await serveApp();
  const documented = Object.entries((await json('/openapi.json')).paths).flatMap(([path, operations]) =>
    Object.entries(operations).map(([method, each]) => [`${method.toUpperCase()} ${path}`, each['x-scope']]),
  );
  expect(Object.fromEntries(documented)).toEqual(RULES);
  const served = app.routes.map(({ method, path }) => `${method} ${path.replace(/:(\w+)/g, '{$1}')}`);
  expect(new Set(served)).toEqual(new Set(['ALL /*', ...Object.keys(RULES)]));
});

test('a route without a rule serves not even an admin', async () => {
  const { json } = await serveApp((app) => {
    const handler = (context) => context.json({ served: true });
    app.get('/plain', handler).all('/any', handler);
    app.openapi({ method: 'get', path: '/documented', responses: {} }, handler);
  });
  for (const path of ['/plain', '/documented']) expect((await json(path)).error).toContain('no access rule');
  expect((await json('/any')).error_code).toBe('NOT_FOUND');
});

test('each scope opens the routes that its rules say, and no other', async () => {
  const { url, person } = await openAssistant();
  const opens = {
    runner: [],
    'elsewhere:write': [],
    'todo:read': ['*:read'],
    read: ['*:read', 'read'],
    'todo:write': ['*:read', '*:write'],
    write: ['*:read', '*:write', 'read'],
    admin: ['*:read', '*:write', 'read', 'admin'],
  };
  for (const [scope, rules] of [[undefined, []], ...Object.entries(opens)]) {
    const { request, token } = scope ? await person(scope, [scope]) : clientOf(url, 'wrong');
    const refusal = scope ? 403 : 401;
    for (const [route, rule] of Object.entries(RULES)) {
      const [method, path] = route.replace(/\{\w+\}/g, 'x').split(' ');
      const { status } = await request(path, method === 'POST' ? {} : undefined, { method });
      expect([401, 403].includes(status) ? status : 'let in', `${scope} ${route}`).toBe(
        rule === 'public' || rules.includes(rule) ? 'let in' : refusal,
      );
    }
    const opening = socketTo(url, {}, ['bearer', token ?? 'wrong']);
    if (rules.includes('*:write')) await opening;
    else await expect(opening).rejects.toThrow(String(refusal));
    const signIn = await request('/auth/session', { code: token ?? 'wrong' });
    expect(signIn.status, scope).toBe(rules.length > 0 ? 200 : refusal);
  }
});

test('a reader can only read through ChatKit', async () => {
  const { request } = await (await openAssistant()).person('reader', ['read']);
  const statusOf = async (type) =>
    (await request('/chatkit', { type, params: { thread_id: 't', input: { content: [{ text: 'Hi' }] } } }))
      .status;
  const types = ['threads.list', 'threads.create', 'threads.add_user_message', 'threads.delete'];
  expect(await Promise.all(types.map(statusOf))).toEqual([200, 403, 403, 403]);
});
