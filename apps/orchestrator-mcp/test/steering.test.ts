import { API_LEVEL_HEADER } from '@quarterdeck/coordinator-protocol';
import { http } from 'msw';
import { expect, test } from 'vitest';
import { openFacade } from './facade.js';
import { answer, openOwn } from './own-coordinator.js';

test("a busy session refuses by default, and a queued resume gets its own turn's answer", async () => {
  const { call, send, queue, begin, report } = await openOwn();
  const session_id = await queue({ model: 'large', effort: 'high' });
  const first = await begin();
  expect(first).toMatchObject({ model: 'large', effort: 'high' });
  const resume = (args) => call('resume_agent_session', { session_id, prompt: 'More', ...args });
  expect((await resume({})).error).toMatchObject({
    code: 'conflict',
    hint: expect.stringMatching(/queue.*interrupt/),
  });

  const queued = resume({ if_busy: 'queue' });
  await expect.poll(async () => (await send('/runs')).runs).toHaveLength(2);
  expect((await resume({ if_busy: 'queue', mode: 'async_poll' })).message).toContain(first.run_id);
  const newest = call('get_agent_session_result', { session_id, timeout_seconds: 30 });
  await report(first, 'completed', answer('First'));
  expect((await call('get_agent_session_result', { session_id })).data).toMatchObject({ status: 'pending' });
  await report(await begin(), 'completed', answer('Second'));
  expect((await queued).data.result_text).toBe('Second');
  await report(await begin(), 'completed', answer('Third'));
  expect((await newest).data.result_text).toBe('Third');
});

test('an interruption ends the turn at work, and gives the answer of the next', async () => {
  const { call, start, poll, begin, report } = await openOwn();
  const started = start();
  const run = await begin();
  const { session_id } = run;
  const resumed = call('resume_agent_session', { session_id, prompt: 'Instead', if_busy: 'interrupt' });
  expect(await poll()).toEqual({ stop_sessions: [session_id] });
  await report(run, 'stopped');
  await report(await begin(), 'completed', answer('Changed course'));
  expect((await started).error).toMatchObject({
    code: 'conflict',
    message: expect.stringMatching(/interrupt/i),
  });
  expect((await resumed).data.result_text).toBe('Changed course');
});

test('usage covers the turn, the session and the tree, and an unknown cost is null', async () => {
  const { call, queue, begin, report } = await openOwn();
  const usage = { input_tokens: 1000, output_tokens: 10, cached_input_tokens: 900, cost_usd: 0.25 };
  const session_id = await queue();
  await report(await begin(), 'completed', { ...answer('One'), usage });
  await call('resume_agent_session', { session_id, prompt: 'More', mode: 'async_poll' });
  await report(await begin(), 'completed', { ...answer('Two'), usage });
  await queue({}, { headers: { 'x-agent-session-id': session_id } });
  await report(await begin(), 'completed', {
    ...answer('Child'),
    usage: { input_tokens: 5, output_tokens: 5 },
  });

  const session_usage = { input_tokens: 2000, output_tokens: 20, cached_input_tokens: 1800, cost_usd: 0.5 };
  const tree_usage = { input_tokens: 2005, cost_usd: null };
  for (const tool of ['get_agent_session_result', 'get_agent_session_status']) {
    const { data, text } = await call(tool, { session_id });
    expect(data).toMatchObject({ usage, session_usage, tree_usage });
    expect(text).toContain('cost_usd: 0.25');
  }
  expect((await call('list_agent_sessions')).data.sessions).toMatchObject([
    { usage: { cached_input_tokens: null, cost_usd: null } },
    { input_tokens: 2000, usage: session_usage, tree_usage },
  ]);
});

test('a limit on cost that a child has not been held to is a warning', async () => {
  const { call, queue, begin, report } = await openOwn();
  const session_id = await queue({ max_cost_usd: 1 });
  const parent = await begin();
  await queue({}, { headers: { 'x-agent-session-id': session_id } });
  const tokens = { input_tokens: 5, output_tokens: 5 };
  await report(await begin(), 'completed', { ...answer('Child'), usage: tokens });
  await report(parent, 'completed', { ...answer('Parent'), usage: { ...tokens, cost_usd: 0.1 } });
  expect(await call('get_agent_session_result', { session_id })).toMatchObject({
    status: 'warning',
    data: { warnings: [expect.stringContaining('max_cost_usd has not covered')] },
  });
});

test('a turn stopped at a limit gives what the agent had said, and a higher limit lets it go on', async () => {
  const { call, start, poll, begin, say, report } = await openOwn();
  const started = start({ max_tokens: 100 });
  const run = await begin();
  const { session_id } = run;
  await say(run, 'Half of it is done.');
  await report(run, 'progress', { usage: { input_tokens: 150, output_tokens: 0 } });
  await poll();
  await report(run, 'stopped');
  expect(await started).toMatchObject({
    error: {
      code: 'limit_exceeded',
      message: expect.stringContaining('max_tokens is 100'),
      hint: expect.stringContaining('resume_agent_session'),
    },
    data: { status: 'stopped', result_text: 'Half of it is done.' },
  });
  const resume = (args) => call('resume_agent_session', { session_id, prompt: 'Go on', ...args });
  expect((await resume({})).error.code).toBe('limit_exceeded');
  const resumed = resume({ max_tokens: 1000 });
  await report(await begin(), 'completed', answer('All done'));
  expect((await resumed).data.result_text).toBe('All done');
});

test("a run's warnings show while it runs and after", async () => {
  const { call, queue, begin, report } = await openOwn();
  const session_id = await queue({ max_cost_usd: 1 });
  const run = await begin();
  const warnings = ['This agent reports no cost, so it cannot be held to max_cost_usd.'];
  await report(run, 'progress', { warnings });
  const warned = { status: 'warning', message: expect.stringContaining(warnings[0]), data: { warnings } };
  expect(await call('get_agent_session_status', { session_id })).toMatchObject(warned);
  expect(await call('list_agent_sessions')).toMatchObject({
    status: 'warning',
    data: { sessions: [{ warnings }] },
  });
  await report(run, 'completed', { ...answer('Done'), warnings });
  expect(await call('get_agent_session_result', { session_id })).toMatchObject(warned);
  expect(await call('wait_for_agent_sessions', { session_ids: [session_id] })).toMatchObject({
    status: 'warning',
    data: { ended: [{ warnings }] },
  });
});

test.each(['before', 'after'])(
  'waits go on to the final answer when the child ends %s the interim one',
  async (order) => {
    const { call, start, queue, begin, report } = await openOwn();
    const started = start();
    const run = await begin();
    const { session_id } = run;
    const child = await queue({ mode: 'async_callback' }, { headers: { 'x-agent-session-id': session_id } });
    const childRun = await begin();
    const waits = [
      call('get_agent_session_result', { session_id, timeout_seconds: 30 }),
      call('wait_for_agent_sessions', { session_ids: [session_id] }),
    ];
    if (order === 'before') await report(childRun, 'completed', answer('Part'));
    await report(run, 'completed', {
      ...answer('Delegated'),
      denied: ['run `git push`'],
      warnings: ['Odd.'],
    });
    if (order === 'after') {
      const interim = { status: 'warning', message: expect.stringMatching(`More is coming.*${child}`) };
      expect(await call('get_agent_session_status', { session_id })).toMatchObject(interim);
      expect(await call('get_agent_session_result', { session_id })).toMatchObject({
        ...interim,
        data: { result_text: 'Delegated', awaited_session_ids: [child] },
      });
      await report(childRun, 'completed', answer('Part'));
    }
    await report(await begin(), 'completed', answer('Final'));
    const [result, wait] = await Promise.all(waits);
    for (const reply of [await started, result])
      expect(reply).toMatchObject({
        status: 'warning',
        data: { denied: ['run `git push`'], warnings: ['Odd.'] },
      });
    expect([(await started).data, result.data, ...wait.data.ended].map((row) => row.result_text)).toEqual([
      'Final',
      'Final',
      'Final',
    ]);
  },
);

test("on upstream's coordinator too, a wait goes on through a callback", async () => {
  const { coordinator, call, queue, start, result } = await openFacade();
  const id = await queue();
  const child = (await start({ mode: 'async_callback' }, { 'x-agent-session-id': id })).data.session_id;
  coordinator.complete(id, 'Delegated');
  expect((await result(id)).message).toMatch(new RegExp(`interim.*${child}`));
  expect((await call('list_agent_sessions')).data.sessions[1].awaited_session_ids).toEqual([child]);

  let hasWaited;
  const waited = new Promise((resolve) => (hasWaited = resolve));
  const final = call('get_agent_session_result', { session_id: id, timeout_seconds: 30 }, {}, hasWaited);
  await waited;
  coordinator.complete(child, 'Part');
  coordinator.runs.set('run_callback', {
    run_id: 'run_callback',
    session_id: id,
    type: 'resume_session',
    parameters: { prompt: `<agent-callback session="${child}" status="completed">` },
    created_at: coordinator.now(),
  });
  coordinator.complete(id, 'Final');
  expect(await final).toMatchObject({ status: 'ok', data: { result_text: 'Final' } });
});

test("upstream's coordinator is sent nothing that it would ignore", async () => {
  const { coordinator, call, start, resume } = await openFacade();
  const given = {
    title: 'a',
    reference: 'b',
    model: 'c',
    effort: 'd',
    ask: true,
    max_cost_usd: 1,
    max_tokens: 2,
  };
  const refusal = (name) => ({ code: 'not_configured', message: expect.stringContaining(name) });
  for (const [name, value] of Object.entries(given))
    expect((await start({ [name]: value })).error).toMatchObject(refusal(name));
  expect((await resume(coordinator.add('finished'), { if_busy: 'queue' })).error).toMatchObject(
    refusal('if_busy'),
  );
  expect((await call('answer_agent_request', { request_id: 'req_1', allow: true })).error).toMatchObject(
    refusal('requests'),
  );
  expect(coordinator.bodies).toEqual([]);
});

test('nor is an older one of ours, until it has been upgraded', async () => {
  const { relay, forward, start } = await openOwn();
  relay.use(
    http.all('*', async ({ request }) => {
      const { body, status, headers } = await forward(request);
      return new Response(body, {
        status,
        headers: [...headers].filter(([name]) => name !== API_LEVEL_HEADER),
      });
    }),
  );
  const args = { ask: true, mode: 'async_poll' };
  expect((await start(args)).error).toMatchObject({
    message: expect.stringContaining('ask'),
    hint: expect.stringContaining('restart'),
  });
  relay.reset();
  expect((await start(args)).status).toBe('ok');
});
