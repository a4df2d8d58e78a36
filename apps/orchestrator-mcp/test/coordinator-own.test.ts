import fs from 'node:fs';
import path from 'node:path';
import { agentPrincipal } from '@quarterdeck/auth';
import { scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { newHome } from './home.js';
import { answer, openOwn } from './own-coordinator.js';

const usage = { input_tokens: 120, output_tokens: 30 };

test('a sync call costs a start, a long poll and a read, and shows usage, worktree and denials', async () => {
  const { relay, call, start, begin, report } = await openOwn();
  await call('list_agent_blueprints');
  relay.reset();
  const reply = start({ agent_name: 'general', worktree: true });
  const run = await begin();
  expect(run.wants_worktree).toBe(true);
  const worktree = { path: '/w', branch: 'b', base: 'abc', changed_files: ['a.ts'], removed: false };
  const facts = { usage, worktree, denied: ['rm -rf build'] };
  await report(run, 'completed', { ...answer('Done'), ...facts });
  const expected = {
    status: 'warning',
    message: expect.stringContaining('denied 1 request'),
    data: { status: 'finished', result_text: 'Done', ...facts },
  };
  expect(await reply).toMatchObject(expected);
  // On a busy machine the poll may have been renewed.
  expect([...new Set(relay.requests)]).toEqual([
    'POST /runs',
    `GET /runs/${run.run_id}?wait=2`,
    `GET /sessions/${run.session_id}`,
  ]);
  expect(await call('get_agent_session_result', { session_id: run.session_id })).toMatchObject(expected);
});

test('a failed script points to its output, and only an agent to a resume', async () => {
  const home = newHome();
  home.write(
    'agents/lint/agent.json',
    '{"name":"lint","description":"","type":"procedural","script":"lint"}',
  );
  home.write('scripts/lint/script.json', '{"script_file":"lint.sh"}');
  home.write('scripts/lint/lint.sh', 'echo two problems; echo warning >&2; exit 1');
  const { call } = await home.serve();
  const { error, data } = await call('start_agent_session', { agent_name: 'lint', parameters: {} });
  const hint =
    'It may have done part of the work. get_agent_session_events has what it printed. A script cannot be resumed, so start a new session.';
  const session = { session_id: data.session_id };
  expect([error.hint, (await call('get_agent_session_result', session)).error.hint]).toEqual([hint, hint]);
  expect(JSON.stringify((await call('get_agent_session_events', session)).data)).toContain('two problems');
  expect((await call('start_agent_session', { prompt: 'fail' })).error.hint).toContain(
    'resume_agent_session',
  );
});

test('a turn that never reached its agent says so, and what a resume cannot change', async () => {
  const hintOf = async (reply) => (await reply).error.hint;
  const neverBegan = /^The agent never got the task.* Once the cause is removed, start a new session/;
  const { call } = await newHome().serve();
  const start = (args) => call('start_agent_session', { prompt: 'Work', ...args });
  const project_dir = temporaryFolder();
  const missing = path.join(project_dir, 'missing');
  expect(await hintOf(start({ project_dir: missing }))).toMatch(neverBegan);
  expect(await hintOf(start({ project_dir, worktree: true }))).toMatch(neverBegan);
  expect(
    await hintOf(
      start({ project_dir: missing, agent_name: 'project-summary', prompt: undefined, parameters: {} }),
    ),
  ).toMatch(/^The script never ran/);

  const { session_id } = (await start({ project_dir })).data;
  fs.rmSync(project_dir, { recursive: true });
  await call('resume_agent_session', { session_id, prompt: 'More' });
  expect(await hintOf(call('get_agent_session_result', { session_id }))).toMatch(
    /never got this turn's prompt.* send it again/,
  );

  for (const AGENT_COMMAND of ['no-such-agent', scriptedAgentCommand('--no-login').join(' ')]) {
    const other = await newHome({ AGENT_COMMAND }).serve();
    expect(await hintOf(other.call('start_agent_session', { prompt: 'Work' }))).toMatch(neverBegan);
  }
});

test('a turn that was stopped in the queue has done nothing', async () => {
  const { call, queue } = await openOwn();
  const session_id = await queue();
  await call('stop_agent_session', { session_id });
  expect((await call('get_agent_session_result', { session_id })).error.hint).toMatch(
    /nothing was done. To have it done, start a new session/,
  );
});

test('a sync call that runs out says why the run waits, and a later wait reports what the agent does', async () => {
  const { call, start, begin, note, report, queue } = await openOwn();
  const headers = { 'x-additional-demands': '{"tags":["gpu"]}' };
  const { status, data } = await start({ timeout_seconds: 1 }, { headers });
  expect([status, data.status, data.status_reason]).toEqual([
    'warning',
    'pending',
    expect.stringContaining('gpu'),
  ]);

  const session_id = await queue();
  const run = await begin();
  await note(run, { event_type: 'pre_tool', tool_name: 'Grep', tool_input: { pattern: 'x' } });
  const messages = [];
  const progress = ({ message }) => messages.push(message) && void report(run, 'completed', answer('Late'));
  const reply = await call('get_agent_session_result', { session_id, timeout_seconds: 30 }, { progress });
  expect([reply.data.result_text, messages[0]]).toEqual(['Late', expect.stringContaining('Grep')]);
  const { events } = (await call('get_agent_session_events', { session_id, limit: 500 })).data;
  expect(events).toContainEqual(expect.objectContaining({ tool: 'Grep', text: '{"pattern":"x"}' }));
});

test('a start whose reply is lost is retried and runs once, as does a repeated key', async () => {
  const { relay, forward, call, start, queue } = await openOwn();
  relay.use(
    http.post('*/runs', async ({ request }) => (await forward(request), HttpResponse.error()), {
      once: true,
    }),
  );
  expect(await start({ mode: 'async_poll' })).toMatchObject({ status: 'ok', data: { status: 'pending' } });
  expect(relay.requests.filter((line) => line === 'POST /runs')).toHaveLength(2);
  expect(await queue({ idempotency_key: 'job' })).toBe(await queue({ idempotency_key: 'job' }));
  expect((await start({ idempotency_key: 'job', prompt: 'Other' })).error.code).toBe('conflict');
  expect((await call('list_agent_sessions')).data.total_count).toBe(2);
});

test("a resumed turn never shows the earlier turn's answer, and a failed one keeps its usage", async () => {
  const { call, queue, begin, report } = await openOwn();
  const session_id = await queue();
  await report(await begin(), 'completed', { ...answer('First'), usage });
  const resume = () => call('resume_agent_session', { session_id, prompt: 'More' });
  const silent = resume();
  const run = await begin();
  expect((await resume()).error.code).toBe('conflict');
  await report(run, 'completed');
  expect((await silent).error.message).toContain('no result');
  const failing = resume();
  await report(await begin(), 'failed', { error: 'Out of quota', usage });
  expect(await failing).toMatchObject({ message: expect.stringContaining('Out of quota'), data: { usage } });
  expect((await call('list_agent_sessions')).data.sessions).toMatchObject([
    { status: 'failed', status_reason: 'Out of quota', input_tokens: 240, duration_ms: expect.any(Number) },
  ]);
});

test('waits for any, then all, and the coordinator filters and pages', async () => {
  const { relay, call, queue, begin, report } = await openOwn();
  const session_ids = [await queue(), await queue()];
  const [first, second] = [await begin(), await begin()];
  const any = call('wait_for_agent_sessions', { session_ids, mode: 'any' });
  const all = call('wait_for_agent_sessions', { session_ids });
  await report(second, 'completed', answer('Second'));
  expect((await any).data).toMatchObject({
    ended: [{ result_text: 'Second' }],
    working: [{ status: 'running' }],
  });
  const { data } = await call('list_agent_sessions', { status: 'running', limit: 1 });
  expect(data).toMatchObject({ sessions: [{ session_id: first.session_id }], total_count: 1 });
  expect(relay.requests).toContain('GET /sessions?status=running&limit=1&offset=0');
  await report(first, 'failed', { error: 'Crash' });
  expect((await all).data.ended).toMatchObject([
    { error: expect.stringContaining('Crash') },
    { result_text: 'Second' },
  ]);
  const unknown = await call('wait_for_agent_sessions', { session_ids: [...session_ids, 'ses_gone'] });
  expect(unknown.error.message).toContain('ses_gone');
});

test('a stop returns once the agent has ended, and no callback wakes the parent', async () => {
  const { call, queue, begin, poll, report } = await openOwn();
  const session_id = await queue();
  const run = await begin();
  const headers = { 'x-agent-session-id': session_id, 'x-additional-demands': '{"tags":["gpu"]}' };
  const [alone, child] = [await queue({}, { headers }), await queue({ mode: 'async_callback' }, { headers })];
  const one = await call('stop_agent_session', { session_id: alone, descendants: false });
  expect(one).toMatchObject({ message: 'Stopped 1 session.', data: { status: 'stopped' } });

  const reply = call('stop_agent_session', { session_id });
  expect(await poll()).toEqual({ stop_sessions: [session_id] });
  await report(run, 'stopped');
  expect((await reply).data.sessions).toEqual([
    { session_id, status: 'stopped' },
    { session_id: child, status: 'stopped' },
  ]);
  expect((await call('delete_all_agent_sessions', { confirm: true })).data.deleted_count).toBe(3);
});

test('with its run token an agent acts as itself, whatever its header says', async () => {
  const { call, start, queue, begin } = await openOwn(
    { ORCHESTRATOR_MAX_DESCENDANTS: '1' },
    { defaultProjectDir: () => '/srv/project' },
  );
  const [agent, stranger] = [await queue({ project_dir: 'app' }), await queue()];
  const [run] = [await begin(), await begin()];
  const asAgent = {
    principal: agentPrincipal(agent, run.run_token),
    headers: { 'x-agent-session-id': stranger },
  };
  const child = await queue({}, asAgent);
  expect((await start({}, asAgent)).error).toMatchObject({
    code: 'limit_exceeded',
    hint: expect.stringContaining('ORCHESTRATOR_MAX_DESCENDANTS'),
  });
  expect(await begin()).toMatchObject({
    session_id: child,
    parent_session_id: agent,
    project_dir: '/srv/project/app',
  });
  expect((await call('list_agent_sessions', {}, asAgent)).data.sessions).toMatchObject([
    { session_id: child },
  ]);
  for (const tool of ['stop_agent_session', 'get_agent_session_result', 'get_agent_session_events'])
    expect((await call(tool, { session_id: stranger }, asAgent)).error.code).toBe('not_found');
  expect((await call('stop_agent_session', { session_id: agent }, asAgent)).error.code).toBe('forbidden');
  expect(
    (await call('resume_agent_session', { session_id: stranger, prompt: 'x' }, asAgent)).error.code,
  ).toBe('not_found');
  expect((await call('delete_all_agent_sessions', {}, asAgent)).data.results).toMatchObject([
    { name: child },
  ]);
});

test('a broken blueprint is reported with its path and cause, and hides no other', async () => {
  const folder = temporaryFolder();
  const files = {
    broken: '{"name":',
    reviewer: '{"name":"reviewer","description":"Reviews","tags":["code"]}',
  };
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.join(folder, name));
    fs.writeFileSync(path.join(folder, name, 'agent.json'), text);
  }
  const { call, start } = await openOwn({ AGENT_ORCHESTRATOR_AGENTS_DIR: folder });
  const file = expect.stringContaining(path.join('broken', 'agent.json'));
  expect(await call('list_agent_blueprints')).toMatchObject({
    status: 'warning',
    data: {
      blueprints: [{ name: 'reviewer' }],
      broken: [{ name: 'broken', path: file, cause: expect.stringContaining('JSON') }],
    },
  });
  expect((await call('list_agent_blueprints', { tags: ['other'] })).data.total_count).toBe(0);
  expect((await start({ agent_name: 'broken' })).error).toMatchObject({
    code: 'not_configured',
    message: file,
  });
  expect((await start({ agent_name: 'reveiwer' })).error).toMatchObject({
    code: 'not_found',
    hint: expect.stringContaining('reviewer'),
  });
  expect((await start({}, { headers: { 'x-agent-session-id': 'ses_gone' } })).error.message).toContain(
    'X-Agent-Session-Id',
  );
  expect((await call('list_agent_sessions', { descendants_of: 'ses_gone' })).error).toMatchObject({
    code: 'not_found',
    hint: expect.stringContaining('list_agent_sessions'),
  });
});
