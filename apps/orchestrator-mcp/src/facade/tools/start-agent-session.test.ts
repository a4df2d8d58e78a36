import { http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';

test('sync gives the answer', async () => {
  const { coordinator, start } = await openFacade();
  coordinator.onRun = (run) => setTimeout(() => coordinator.complete(run.session_id, 'Done'), 30);
  const reply = await start({ agent_name: 'reviewer', parameters: { depth: 2 } }, { 'x-agent-tags': 'lead' });
  expect(reply).toMatchObject({ status: 'ok', data: { result_text: 'Done', result_data: null } });
  expect(coordinator.bodies).toMatchObject([
    { agent_name: 'reviewer', parameters: { prompt: 'Work', depth: 2 }, execution_mode: 'sync' },
  ]);
});

test.each(['async_poll', 'async_callback'])('%s returns at once, with the caller as parent', async (mode) => {
  const { coordinator, start } = await openFacade();
  const parent = coordinator.add('running');
  expect((await start({ mode }, { 'x-agent-session-id': parent })).data.status).toBe('pending');
  expect(coordinator.bodies).toMatchObject([{ execution_mode: mode, parent_session_id: parent }]);
});

test('the demands header is passed on, and gives the default folder', async () => {
  const { coordinator, start } = await openFacade();
  const demands = { project_dir: '/srv/a', tags: ['gpu'] };
  const send = (header, args = {}) =>
    start({ mode: 'async_poll', ...args }, { 'x-additional-demands': header });
  await send(JSON.stringify(demands));
  await send(JSON.stringify(demands), { project_dir: '/srv/b' });
  await send('${DEMANDS}');
  await send('["gpu"]');
  expect(coordinator.bodies.map((body) => [body.project_dir, body.additional_demands])).toEqual([
    ['/srv/a', demands],
    ['/srv/b', demands],
    [undefined, undefined],
    [undefined, undefined],
  ]);
});

test.each([
  [{ prompt: undefined }, {}, 'invalid_input', 'nothing to do'],
  [{ prompt: ' \n' }, {}, 'invalid_input', 'nothing to do'],
  [{ parameters: { prompt: 'Other' } }, {}, 'invalid_input', 'differ'],
  [{ prompt: 'x'.repeat(100_000) }, {}, 'limit_exceeded', '100000'],
  [{ mode: 'async_callback' }, {}, 'invalid_input', 'X-Agent-Session-Id'],
  [{}, { 'x-additional-demands': '{"tags":"gpu"}' }, 'invalid_input', '"tags"'],
  [{}, { 'x-agent-session-id': 'ses_gone' }, 'not_found', 'ses_gone'],
  [{ agent_name: 'reveiwer' }, {}, 'not_found', 'Nearest: reviewer'],
  [{ agent_name: 'old' }, {}, 'not_found', 'disabled'],
])('refuses before anything is sent (%#)', async (args, headers, code, words) => {
  const { coordinator, start } = await openFacade();
  const { error } = await start(args, headers);
  expect(error.code).toBe(code);
  expect(`${error.message} ${error.hint}`).toContain(words);
  expect(coordinator.bodies).toEqual([]);
});

test('a start refused for its MCP config leaves no session', async () => {
  const { coordinator, start } = await openFacade();
  expect((await start({ agent_name: 'unwired' })).error.message).toContain('No MCP server "db"');
  expect(coordinator.sessions.size).toBe(0);
});

test('a failed run is an error with its cause and its session', async () => {
  const { coordinator, start } = await openFacade();
  coordinator.onRun = (run) => coordinator.fail(run.session_id, 'exit code 3');
  expect(await start()).toMatchObject({
    success: false,
    message: expect.stringContaining('exit code 3'),
    data: { session_id: coordinator.bodies[0].session_id, status: 'failed' },
  });
});

test('a wait that runs out names the session, and the work goes on', async () => {
  const { coordinator, start, result } = await openFacade();
  const { status, data, message } = await start({ timeout_seconds: 1 });
  expect([status, data.status]).toEqual(['warning', 'pending']);
  expect(message).toContain('get_agent_session_result');
  coordinator.complete(data.session_id, 'Late');
  expect((await result(data.session_id)).data.result_text).toBe('Late');
});

test('a wait ends when the runner is lost, though the run still reads running', async () => {
  const { coordinator, start } = await openFacade();
  coordinator.onRun = ({ session_id }) => {
    coordinator.begin(session_id);
    coordinator.sessions.get(session_id).status = 'failed';
  };
  expect((await start()).error.message).toContain('runner was lost');
});

test('a lost reply names the session, and the run is not sent twice', async () => {
  const { coordinator, start } = await openFacade();
  const sent = [];
  coordinator.use(
    http.post(
      '*/runs',
      async ({ request }) => (sent.push((await request.json()).session_id), HttpResponse.error()),
    ),
  );
  const { success, data } = await start();
  expect([success, sent]).toEqual([false, [data.session_id]]);
});

test('a failure while waiting names the session', async () => {
  const { coordinator, start } = await openFacade();
  coordinator.use(http.get('*/runs/:id', () => new HttpResponse('', { status: 500 })));
  expect(await start()).toMatchObject({
    error: { retryable: false },
    data: { session_id: coordinator.bodies[0].session_id },
  });
});

test('a coordinator that falls silent during the wait does not cost the session id', async () => {
  const { coordinator, start } = await openFacade();
  coordinator.use(http.get('*/runs/:id', () => new Promise(() => {})));
  expect(await start({ timeout_seconds: 1 })).toMatchObject({
    message: expect.stringContaining('stopped answering'),
    data: { session_id: coordinator.bodies[0].session_id },
  });
});

test('a repeated idempotency key gives the same session, though the coordinator knows no keys', async () => {
  const { coordinator, start } = await openFacade();
  coordinator.onRun = (run) => coordinator.complete(run.session_id, 'Once');
  const { data } = await start({ idempotency_key: 'job-1' });
  expect((await start({ idempotency_key: 'job-1' })).data).toEqual(data);
  expect((await start({ idempotency_key: 'job-1', mode: 'async_poll' })).data.status).toBe('finished');
  expect((await start({ idempotency_key: 'job-1', prompt: 'Other' })).error.code).toBe('conflict');
  expect(coordinator.runs.size).toBe(1);
  const child = await start({ idempotency_key: 'job-1' }, { 'x-agent-session-id': data.session_id });
  expect([child.status, coordinator.runs.size]).toEqual(['ok', 2]);
});

test('a worktree is refused where it would be ignored', async () => {
  const { coordinator, start } = await openFacade();
  expect((await start({ worktree: true })).error.code).toBe('not_configured');
  expect(coordinator.bodies).toEqual([]);
});

test('a failure before anything is sent names no session', async () => {
  const { coordinator, start } = await openFacade();
  coordinator.use(http.get('*/agents/:name', () => new HttpResponse('', { status: 500 })));
  const { error, data } = await start({ agent_name: 'reviewer' });
  expect([error.code, data]).toEqual(['upstream', undefined]);
});
