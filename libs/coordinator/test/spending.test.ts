import { expect, it } from 'vitest';
import { describeOnBothEngines, refusal } from './harness.js';

const used = (input_tokens: number, cost_usd?: number, cached_input_tokens?: number): object => ({
  usage: { input_tokens, output_tokens: 0, cost_usd, cached_input_tokens },
});
const CHILD = { parent_session_id: 'root' };
const CALL_BACK = { ...CHILD, execution_mode: 'async_callback' };

describeOnBothEngines('spending', ({ start }) => {
  async function startRoot(fields: object = {}) {
    const { api } = await start();
    const runner = await api.runner({ executor_types: ['procedural'] });
    await api.start({ session_id: 'root', ...fields });
    const root = await runner.begin();
    await api.ok('POST', '/sessions/root/bind', {
      executor_session_id: 'e',
      hostname: 'host-a',
      executor_profile: 'default',
    });
    return { api, runner, root };
  }

  it("tells a child's runner what is left of the tightest limit above it", async () => {
    const { api, runner, root } = await startRoot({ max_cost_usd: 1 });
    await runner.complete(root, 'Done', used(1, 0.75));
    await api.start({ ...CHILD, max_cost_usd: 0.5 });
    expect([root.cost_left_usd, (await runner.begin()).cost_left_usd]).toEqual([1, 0.25]);
  });

  it('sums exactly, and knows a cost only if it knows that of every turn of an agent', async () => {
    const { api, runner, root } = await startRoot();
    expect(await api.session('root')).toMatchObject({ usage: null, tree_usage: null });
    await runner.complete(root, 'Done', used(100, 0.1, 80));
    await api.resume('root');
    const second = await runner.begin();
    expect(second.usage_before).toMatchObject({ input_tokens: 100, cost_usd: 0.1 });
    await runner.complete(second, 'Done', used(0, 0.3 - 0.1));
    expect((await api.run(second.run_id)).usage).toEqual({
      input_tokens: 0,
      output_tokens: 0,
      cached_input_tokens: null,
      cost_usd: 0.2,
    });

    await api.start({ ...CHILD, agent_name: 'project-summary', parameters: {} });
    await runner.complete(await runner.begin());
    await api.start({ ...CHILD, session_id: 'child' });
    await runner.report(await runner.begin(), 'failed', { error: 'Not signed in', undelivered: true });
    await api.resume('child');
    await runner.complete(await runner.begin(), 'Done', used(5, 0.4));
    const own = { input_tokens: 100, output_tokens: 0, cached_input_tokens: 80, cost_usd: 0.3 };
    expect(await api.session('root')).toMatchObject({
      usage: own,
      tree_usage: { ...own, input_tokens: 105, cost_usd: 0.7 },
    });

    await api.resume('child');
    await runner.complete(await runner.begin(), 'Done', used(5));
    expect((await api.session('child')).usage).toMatchObject({
      input_tokens: 10,
      cached_input_tokens: null,
      cost_usd: null,
    });
    await api.resume('child');
    const last = await runner.begin();
    expect(last.usage_before?.cost_usd).toBe(0.4);
    await runner.complete(last);
    await api.ok('DELETE', '/sessions/child');
    expect(await api.session('root')).toMatchObject({
      usage: own,
      tree_usage: { input_tokens: 110, cost_usd: null },
    });
  });

  it('shows progress live, and keeps it when the final report has none or never comes', async () => {
    const { api, runner, root } = await startRoot();
    await runner.report(root, 'progress', used(10, 0.5));
    await runner.report(root, 'progress', used(30, 0.75));
    await runner.report(root, 'progress', { warnings: ['Careful'] });
    const totals = { usage: { input_tokens: 30, cost_usd: 0.75 }, warnings: ['Careful'] };
    expect(await api.run(root.run_id)).toMatchObject({ status: 'running', ...totals });
    expect(await api.session('root')).toMatchObject({
      usage: totals.usage,
      last_run: { warnings: ['Careful'] },
    });
    await runner.complete(root);
    expect(await runner.report(root, 'progress', used(99))).toMatchObject(refusal('conflict', 'completed'));
    expect(await api.run(root.run_id)).toMatchObject(totals);

    await api.resume('root');
    const lost = await runner.begin();
    const warnings = Array.from({ length: 25 }, (_, index) => `Warning ${index}`);
    await runner.report(lost, 'progress', { ...used(1, 0.25), warnings });
    await api.ok('DELETE', `/runners/${runner.id}?self=true`);
    expect(await api.run(lost.run_id)).toMatchObject({
      status: 'failed',
      usage: { input_tokens: 1, cost_usd: 0.25 },
      warnings: [...warnings.slice(0, 20), 'And 5 more.'],
    });
    expect((await api.session('root')).usage).toMatchObject({ input_tokens: 31, cost_usd: 1 });
  });

  it('stops a whole tree at its limit, keeps its work, and goes on with a higher one', async () => {
    const { api, runner, root } = await startRoot({ max_cost_usd: 1 });
    await api.start({ ...CALL_BACK, session_id: 'child', max_cost_usd: 5, max_tokens: 1000 });
    const child = await runner.begin();
    expect(child.limits).toEqual({ max_cost_usd: 1, max_tokens: 1000 });
    await api.start({ session_id: 'stranger' });
    await runner.begin();
    const queued = await api.resume('root');
    await runner.report(root, 'progress', used(1, 0.5));
    await runner.report(child, 'progress', used(1, 0.7));
    expect((await runner.poll())?.stop_sessions?.sort()).toEqual(['child', 'root']);
    const worktree = { path: '/w', branch: 'b', base: 'c', changed_files: ['a'], removed: false };
    await runner.report(child, 'stopped', { result: { result_text: 'So far' }, worktree });
    await runner.report(root, 'stopped');

    const error = expect.stringMatching(
      /max_cost_usd is 1, and it has spent \$1.2\. .*resume session root with a higher max_cost_usd/,
    );
    expect(await api.run(child.run_id)).toMatchObject({
      status: 'stopped',
      error,
      result: { result_text: 'So far' },
      worktree,
    });
    for (const { run_id } of [root, queued])
      expect(await api.run(run_id)).toMatchObject({ status: 'stopped', error });
    const resume = (session_id: string, max_cost_usd?: number): object => ({
      type: 'resume_session',
      session_id,
      max_cost_usd,
    });
    await api.ok('DELETE', '/sessions/child');
    for (const fields of [CHILD, resume('root'), resume('root', 1.1)])
      expect(await api.tryStart(fields)).toMatchObject(refusal('limit_exceeded', '$1.2'));
    expect((await api.session('root')).max_cost_usd).toBe(1);

    await api.start(resume('root', 2));
    await runner.complete(await runner.begin());
    expect((await runner.begin()).parameters.prompt).toContain(
      '<agent-callback session="child" status="failed">',
    );
  });

  it('leaves a turn completed that proves to be over, and loses no callback that it refuses', async () => {
    const { api, runner, root } = await startRoot({ max_tokens: 100 });
    await api.start(CALL_BACK);
    const child = await runner.begin();
    await runner.complete(root);
    const waiting = api.wait(['root'], { through_callbacks: true });
    await runner.complete(child, 'The finding', { ...used(150), warnings: ['Its own'] });
    const explanation = expect.stringContaining('max_tokens is 100, and it has used 150 tokens');
    expect(await api.run(child.run_id)).toMatchObject({
      status: 'completed',
      error: null,
      warnings: ['Its own', explanation],
    });
    expect(await waiting).toMatchObject([{ status: 'stopped', last_run: { error: explanation } }]);
    await api.resume('root', { max_tokens: 200 });
    expect((await runner.begin()).undelivered_parameters).toEqual([
      { prompt: expect.stringContaining('The finding') },
    ]);
  });

  it("stops only the subtree of a child's limit, which no agent below its setter can raise or lift", async () => {
    const { api, runner, root } = await startRoot();
    const agent = api.as(root.run_token);
    await api.start({ ...CHILD, session_id: 'child', max_tokens: 100 });
    const child = await runner.begin();
    const limitTo = (caller: typeof api, max_tokens: number | null) =>
      caller.tryStart({ type: 'resume_session', session_id: 'child', max_tokens });
    for (const value of [50, 80, null]) expect((await limitTo(agent, value)).status).toBe(201);
    expect(await limitTo(agent, 101)).toMatchObject(refusal('forbidden', 'max_tokens to 100'));
    expect((await api.session('child')).max_tokens).toBe(80);

    await api.start({ parent_session_id: 'child', session_id: 'grandchild' });
    await runner.complete(child, 'Done', used(80));
    expect(
      (await api.wait(['child', 'grandchild', 'root'], { mode: 'any' })).map(({ status }) => status),
    ).toEqual(['stopped', 'stopped', 'running']);
    expect(await agent.call('DELETE', '/sessions/child')).toMatchObject(refusal('forbidden', 'set a limit'));
    await limitTo(api, 500);
    expect((await api.session('child')).max_tokens).toBe(500);
  });
});
