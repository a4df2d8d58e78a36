import { NO_AUTHENTICATION } from '@quarterdeck/auth';
import { createContext, Settings } from '@quarterdeck/base';
import { startCoordinator } from '@quarterdeck/coordinator';
import { cleanEnvironment, firstBadReply, sendBody, SMALL_HEAP, startBin } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';

const headers = { authorization: 'Bearer token-of-the-tests' };

async function routesOfACoordinator() {
  const context = createContext(new Settings({ program: 'test', env: cleanEnvironment() }), process.stderr);
  const { routes, close } = await startCoordinator(context, {
    host: '127.0.0.1',
    port: 0,
    authenticate: NO_AUTHENTICATION,
  });
  await close();
  return routes;
}

test('the coordinator refuses deep, huge and malformed JSON on every route, stores none, and lives', async () => {
  const bin = startBin('orchestrator-mcp', ['coordinator', '--port', '0'], {
    ...SMALL_HEAP,
    MCP_AUTH_TOKEN: 'token-of-the-tests',
  });
  onTestFinished(() => bin.stop());
  const [routes, { url }] = await Promise.all([routesOfACoordinator(), bin.logLine('listening')]);
  const post = async (path, body) =>
    JSON.parse((await sendBody(url + path, JSON.stringify(body), { headers })).text);
  const get = async (path) => (await fetch(url + path, { headers })).json();

  // With a real runner and a claimed run, a bad body is not turned away for its ids.
  const registration = {
    hostname: 'h',
    project_dir: '/p',
    executor_profile: 'x',
    executor: { type: 'autonomous' },
    tags: [],
  };
  const { runner_id } = await post('/runner/register', registration);
  const run = { type: 'start_session', parameters: { prompt: 'Hello' }, scope: {} };
  const { run_id, session_id } = await post('/runs', run);
  expect((await get(`/runner/runs?runner_id=${runner_id}`)).run).toMatchObject({ run_id });

  const event = { event_type: 'result', session_id, timestamp: '2031-01-01T00:00:00Z', result_data: {} };
  const worktree = { path: '/w', branch: 'b', base: 'c', changed_files: [], removed: false };
  const setup = { command: 'true', passed: true, exit_status: 0, output: '' };
  const bodies = {
    '/runs': { ...run, worktree: true, base: 'main', copy: ['.env'], check: 'true', max_fix_attempts: 1 },
    '/jobs': { kind: 'merge', session_ids: [session_id], into: 'main', dry_run: true },
    '/sessions/wait': { session_ids: [session_id] },
    '/sessions/:id/bind': { executor_session_id: 'e', hostname: 'h', executor_profile: 'x' },
    '/sessions/:id/metadata': { project_dir: '/p' },
    '/sessions/:id/events': event,
    '/sessions/:id/events/batch': { events: [event] },
    '/requests/:id/answer': { allow: false, answer: 'No' },
    '/runner/register': registration,
    '/runner/heartbeat': { runner_id, run_ids: [], job_ids: [] },
    '/runner/runs/:id/started': { runner_id },
    '/runner/runs/:id/progress': { runner_id, usage: { input_tokens: 1, output_tokens: 1 }, warnings: [] },
    '/runner/runs/:id/requests': {
      runner_id,
      request_id: 'req_000000000000',
      kind: 'question',
      summary: 'Which?',
      subject: 'which',
      grantable_by: [],
    },
    '/runner/runs/:id/worktree': { runner_id, worktree, project_dir: '/p' },
    '/runner/runs/:id/sandbox': {
      runner_id,
      sandbox: { allow: [], read: [], hostname: 'h', folder: '/p', is_worktree: false },
    },
    '/runner/jobs/:id': { runner_id, status: 'running', result: {}, worktrees: [{ session_id, worktree }] },
    '/runner/requests/:id/cancel': { runner_id },
    '/runner/runs/:id/completed': {
      runner_id,
      result: { result_data: {} },
      check: { ...setup, attempts: 1, content: 'c' },
    },
    '/runner/runs/:id/failed': { runner_id, error: 'e', result: { result_data: {} }, setup },
    '/runner/runs/:id/stopped': { runner_id, result: { result_data: {} } },
    '/runner/sessions/:id/status': { runner_id, status: 'finished' },
    '/runner/sessions/:id/merged': { runner_id, run_id, path: '/p', commit: 'a'.repeat(40) },
  };
  expect(routes.map(({ path }) => path)).toEqual(expect.arrayContaining(Object.keys(bodies)));
  for (const [seed, { method, path }] of routes.entries()) {
    if (method === 'GET') continue;
    const body = bodies[path];
    // A route that takes no body would really stop or delete what it names.
    const id = !body ? 'none' : path.includes('/runs/') ? run_id : session_id;
    expect(
      await firstBadReply({ method, url: url + path.replace(':id', id), body }, { seed, headers }),
    ).toBeUndefined();
  }

  expect((await get('/runs?include_completed=true')).runs).toMatchObject([{ run_id, status: 'claimed' }]);
  expect((await get(`/sessions/${session_id}/events`)).events).toEqual([]);
});
