import { agentPrincipal } from '@quarterdeck/auth';
import { openCommandLine } from '@quarterdeck/contract-suite';
import { expect, test } from 'vitest';
import { server } from '../src/server.js';
import { answer, openOwn } from './own-coordinator.js';

const labels = { title: 'Ship it', reference: 'todo:5' };

test('every reply returns at once with an open request, as a warning that names the next call', async () => {
  const { call, start, begin, ask, report } = await openOwn();
  const started = start({ ask: true, ...labels, timeout_seconds: 600 });
  const run = await begin();
  const { session_id } = run;
  const request_id = await ask(run, 'git push');
  const requests = [
    { request_id, kind: 'permission', summary: 'git push', session_id, expires_at: expect.any(String) },
  ];
  const long = { timeout_seconds: 600 };
  for (const [reply, rowOf = (data) => data] of [
    [await started],
    [await call('get_agent_session_status', { session_id })],
    [await call('get_agent_session_result', { session_id })],
    [await call('get_agent_session_result', { session_id, ...long })],
    [
      await call('wait_for_agent_sessions', { session_ids: [session_id], ...long }),
      (data) => data.working[0],
    ],
    [await call('list_agent_sessions'), (data) => data.sessions[0]],
  ]) {
    expect(reply.status).toBe('warning');
    expect(reply.message).toMatch(new RegExp(`${request_id}.*git push.*answer_agent_request`));
    expect(reply.message).not.toMatch(/Time ran out|answered/);
    expect(rowOf(reply.data)).toMatchObject({ status: 'running', requests, ...labels });
  }

  const patient = call('wait_for_agent_sessions', { session_ids: [session_id], ignore_requests: true });
  expect((await call('answer_agent_request', { request_id, allow: true })).data.status).toBe('allowed');
  expect((await call('answer_agent_request', { request_id, allow: false })).error.code).toBe('conflict');
  await report(run, 'completed', answer('Pushed'));
  expect(await patient).toMatchObject({
    status: 'ok',
    data: { ended: [{ result_text: 'Pushed', ...labels }], requests: [] },
  });
});

test('a wrong answer changes nothing, and a dry run shows the request whole', async () => {
  const { call, queue, begin, ask, requestOf } = await openOwn();
  await queue({ ask: true });
  const run = await begin();
  const summary = `echo \x1b]0; rm -rf build\x07 ${'x'.repeat(15_000)} end`;
  const request_id = await ask(run, summary);
  const reply = (args) => call('answer_agent_request', { request_id, ...args });
  for (const args of [{}, { remember: true }, { answer: 'yes' }])
    expect((await reply(args)).error.code).toBe('invalid_input');
  expect((await reply({ request_id: 'req_gone', allow: true })).error.code).toBe('not_found');

  const listed = await call('list_agent_sessions');
  expect(listed.data.sessions[0].requests).toMatchObject([{ summary_is_cut: true }]);
  expect(listed.message).toContain('dry_run');
  const shown = summary.replace('\x1b', '\\u001b').replace('\x07', '\\u0007');
  const { session_id } = run;
  expect((await call('get_agent_session_status', { session_id })).data.requests[0].summary).toBe(shown);
  expect((await reply({ allow: true, dry_run: true })).data.effect).toBe(
    `Allow this permission of session ${session_id}:\n${shown}`,
  );
  expect((await requestOf(request_id)).status).toBe('open');

  await reply({ allow: false, answer: 'Too long', remember: true });
  expect(await requestOf(request_id)).toMatchObject({ status: 'denied', answer: 'Too long' });
  expect((await requestOf(await ask(run, summary))).status).toBe('denied');
  expect((await reply({ dry_run: true })).error.code).toBe('conflict');
});

test('an agent neither answers itself nor grants what it lacks, by token or by header', async () => {
  const { call, queue, begin, ask } = await openOwn();
  const parent = await queue({ ask: true });
  const run = await begin();
  const byToken = { principal: agentPrincipal(parent, run.run_token) };
  const byHeader = { headers: { 'x-agent-session-id': parent } };
  await queue({ ask: true }, byToken);
  const childRun = await begin();
  const own = await ask(run, 'git push');
  const beyond = await ask(childRun, 'rm -rf build');
  for (const caller of [byToken, byHeader]) {
    for (const request_id of [own, beyond])
      expect((await call('answer_agent_request', { request_id, allow: true }, caller)).error.code).toBe(
        'forbidden',
      );
    const request_id = await ask(childRun, 'Which branch?', { kind: 'question' });
    expect((await call('answer_agent_request', { request_id, answer: 'main' }, caller)).data.status).toBe(
      'answered',
    );
  }
  const request_id = await ask(childRun, 'npm test', { grantable_by: [parent] });
  expect((await call('answer_agent_request', { request_id, allow: true }, byToken)).data.status).toBe(
    'allowed',
  );
  expect((await call('get_agent_session_status', { session_id: parent })).data.requests).toMatchObject([
    { request_id: own },
    { request_id: beyond },
  ]);
});

test('a terminal shows requests, titles and references, and answers', async () => {
  const { url, call, queue, begin, ask, report, requestOf } = await openOwn();
  const { onTerminal, piped } = openCommandLine(server, { AGENT_ORCHESTRATOR_API_URL: url });
  const session_id = await queue({ ask: true, ...labels });
  const run = await begin();
  const id = await ask(run, 'Which\nbranch?', { kind: 'question' });
  await report(run, 'progress', { usage: { input_tokens: 9, output_tokens: 1, cost_usd: 0.004 } });
  for (const line of [
    'list',
    `get-agent-session-status ${session_id}`,
    `wait-for-agent-sessions ${session_id}`,
  ]) {
    const { stdout } = await onTerminal(line);
    expect(stdout).toContain(`${id}: question for ${session_id}\n  │ Which\n  │ branch?`);
    expect(stdout).toMatch(/Ship it[^]*todo:5/);
  }
  expect((await piped('list')).stdout).toMatch(/NOTE +COST +TITLE +REFERENCE\n.*\$0.004 +Ship it +todo:5\n/);
  expect((await piped(`answer-agent-request ${id} main`)).status).toBe(0);
  expect((await requestOf(id)).answer).toBe('main');

  await report(run, 'completed', answer('Done'));
  await call('resume_agent_session', { session_id, prompt: 'More', mode: 'async_poll' });
  expect((await onTerminal(`stop-agent-session ${session_id}`)).stdout).toMatch(/Ship it +todo:5 +stopped/);
  expect((await call('delete_all_agent_sessions')).message).toContain(`${session_id} "Ship it" "todo:5"`);
  expect((await call('delete_all_agent_sessions', { confirm: true })).data.results).toMatchObject([labels]);
});
