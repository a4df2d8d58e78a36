import type { AgentRequest } from '@quarterdeck/coordinator-protocol';
import { describe, expect, it, vi } from 'vitest';
import { describeOnBothEngines, refusal } from './harness.js';
import { startWithClock, type Timed } from './timed.js';

const setClockBy = (seconds: number): void => void vi.setSystemTime(Date.now() + seconds * 1000);

describeOnBothEngines('deadlines', ({ start }) => {
  const startTimed = (env = {}): Promise<Timed> => startWithClock(start, env);

  it('fails a worktree run that no runner can do, and says why', async () => {
    const { api, pass } = await startTimed();
    await api.runner({ instance_id: null, api_level: null, project_dir: '/other' });
    await api.runner({ api_level: 2 });
    const { run_id } = await api.start({ worktree: true, check: 'npm test' });
    await pass(41);
    expect(await api.run(run_id)).toMatchObject({
      status: 'failed',
      error: expect.stringMatching(/^(?=.*cannot make a worktree)(?=.*API level 3)/),
    });
  });

  it('queues a claim again that never started, and voids its token', async () => {
    const { api, pass } = await startTimed();
    const runner = await api.runner();
    await api.start();
    const lost = await runner.claim();
    await pass(21);
    expect((await runner.report(lost, 'started')).status).toBe(409);
    expect((await api.as(lost.run_token).call('GET', '/sessions')).status).toBe(403);
    expect((await runner.begin()).run_id).toBe(lost.run_id);
  });

  it("expires a request into a denial, and sooner if its run's time is nearly up", async () => {
    const { api, pass } = await startTimed({
      ORCHESTRATOR_REQUEST_SECONDS: '30',
      ORCHESTRATOR_MAX_RUN_SECONDS: '70',
    });
    const runner = await api.runner();
    await api.start({ session_id: 's', ask: true });
    const run = await runner.begin();
    const secondsOpen = ({ created_at, expires_at }: AgentRequest): number =>
      (Date.parse(expires_at) - Date.parse(created_at)) / 1000;
    const first = await runner.ask(run);
    expect(secondsOpen(first)).toBe(30);
    await pass(40);
    expect((await api.events('s')).at(-1)?.reason).toContain('has expired, which counts as a denial');

    const second = await runner.ask(run);
    expect(secondsOpen(second)).toBe(23);
    // No sweep has seen it yet.
    setClockBy(24);
    expect((await api.session('s')).requests).toEqual([]);
    expect(await api.answer(second, { allow: true })).toMatchObject(refusal('conflict', 'has expired'));
    expect((await runner.ask(run)).status).toBe('expired');
    expect((await api.run(run.run_id)).status).toBe('running');
  });

  it("fails a dead runner's run, tells the parent, and never runs it again", async () => {
    const { api, pass } = await startTimed();
    const runner = await api.runner();
    const parent = await api.start();
    await runner.complete(await runner.begin());
    const child = await api.start({ parent_session_id: parent.session_id, execution_mode: 'async_callback' });
    await runner.begin();
    const waiting = await api.start();
    await pass(60);
    expect(await api.ok('GET', '/runners')).toMatchObject({ runners: [{ status: 'stale' }] });
    expect((await api.run(waiting.run_id)).waiting_reason).toMatch(/stopped sending heartbeats/);
    await api.ok('POST', `/runs/${waiting.run_id}/stop`);
    await pass(41);
    expect((await api.run(child.run_id)).error).toMatch(/runner on host-a died/);
    expect((await runner.report(child, 'completed')).status).toBe(401);

    const next = await api.runner();
    expect((await next.begin()).parameters.prompt).toMatch(/status="failed"[^]*died/);
    expect(await next.poll()).toBeNull();
    await api.resume(child.session_id);
    expect((await next.claim()).session_id).toBe(child.session_id);
  });

  it('counts no time against anyone while the machine sleeps', async () => {
    const { api, pass, sleep } = await startTimed();
    const runner = await api.runner();
    await api.start();
    const run = await runner.begin();
    const unmatched = await api.start({ additional_demands: { tags: ['gpu'] } });
    await sleep(8 * 3600);
    await pass(30);
    expect((await api.run(run.run_id)).status).toBe('running');
    expect((await api.run(unmatched.run_id)).status).toBe('pending');
    await pass(71);
    expect((await api.run(run.run_id)).status).toBe('failed');
  });

  describe.each([
    ['back an hour', -3600],
    ['forward two hours', 7200],
  ])('when the clock is set %s', (_, seconds) => {
    it('fails nothing that is healthy', async () => {
      const { api, pass } = await startTimed();
      const runner = await api.runner();
      await Promise.all([api.start(), api.start()]);
      await pass(30);
      const [listed, justBegun] = [await runner.begin(), await runner.begin()];
      const queued = await api.start({ additional_demands: { tags: ['gpu'] } });
      const waiting = api.run(listed.run_id, 600);
      const beat = (...run_ids: string[]) =>
        api.ok('POST', '/runner/heartbeat', { runner_id: runner.id, run_ids });
      setClockBy(seconds);
      await beat(listed.run_id);
      await pass(30);
      await beat(listed.run_id, justBegun.run_id);
      expect((await api.runs()).map(({ status }) => status)).toEqual(['running', 'running', 'pending']);
      expect(await api.ok('GET', '/runners')).toMatchObject({ runners: [{ status: 'online' }] });
      await api.ok('POST', `/runs/${queued.run_id}/stop`);
      await runner.complete(listed);
      expect((await waiting).status).toBe('completed');
    });

    it('still enforces every deadline', async () => {
      const { api, pass } = await startTimed();
      const runner = await api.runner();
      await Promise.all([api.start(), api.start(), api.start()]);
      const [running, stopping, claimed] = [await runner.begin(), await runner.begin(), await runner.claim()];
      const unmatched = await api.start({ additional_demands: { tags: ['gpu'] } });
      await api.ok('POST', `/runs/${stopping.run_id}/stop`);
      const order = { stop_sessions: [stopping.session_id] };
      expect(await runner.poll()).toEqual(order);
      setClockBy(seconds);
      expect(await runner.poll()).toEqual(order);
      const statuses = () =>
        Promise.all(
          [running, stopping, claimed, unmatched].map(async ({ run_id }) => (await api.run(run_id)).status),
        );
      await pass(60);
      expect(await statuses()).toEqual(['running', 'stopped', 'pending', 'failed']);
      await pass(60);
      expect((await api.run(running.run_id)).error).toMatch(/died/);
    });
  });

  it('fails a run that no runner matches, but not one that waits for a slot', async () => {
    const { api, pass } = await startTimed();
    const runner = await api.runner({ max_runs: 1 });
    await api.start();
    await runner.begin();
    const [queued, unmatched] = [
      await api.start(),
      await api.start({ additional_demands: { hostname: 'far' } }),
    ];
    await pass(90);
    expect((await api.run(queued.run_id)).status).toBe('pending');
    expect((await api.run(unmatched.run_id)).error).toMatch(/within 40 s.*lacks the hostname "far"/);
    expect((await api.session(unmatched.session_id)).status).toBe('failed');
  });

  it('stops a run that takes too long, which then counts as failed', async () => {
    const { api, pass } = await startTimed({ ORCHESTRATOR_MAX_RUN_SECONDS: '25' });
    const runner = await api.runner();
    const { session_id } = await api.start();
    const run = await runner.begin();
    await pass(26);
    expect(await runner.poll()).toEqual({ stop_sessions: [session_id] });
    for (const attempt of ['first', 'again'])
      expect((await runner.report(run, 'stopped')).status, attempt).toBe(200);
    expect(await api.run(run.run_id)).toMatchObject({
      status: 'failed',
      error: expect.stringContaining('25 s') as string,
    });
  });

  it('repeats a stop that is not confirmed, and closes it in the end', async () => {
    const { api, pass } = await startTimed();
    const runner = await api.runner();
    const { session_id, run_id } = await api.start();
    await runner.begin();
    await api.ok('POST', `/runs/${run_id}/stop`);
    expect(await runner.poll()).toEqual({ stop_sessions: [session_id] });
    expect(await runner.poll()).toBeNull();
    await pass(6);
    expect(await runner.poll()).toEqual({ stop_sessions: [session_id] });
    await pass(25);
    expect((await api.run(run_id)).status).toBe('stopped');
  });

  it('finishes an idle session once its runner has gone', async () => {
    const { api, pass } = await startTimed();
    const runner = await api.runner();
    const { session_id } = await api.start();
    await runner.complete(await runner.begin(), 'Hi', { session_status: 'idle' });
    await pass(101);
    expect((await api.session(session_id)).status).toBe('finished');
    expect((await api.ok('GET', '/sessions?status=finished')).total_count).toBe(1);
    expect((await api.ok('GET', '/sessions?status=idle')).total_count).toBe(0);
  });

  it('fails a run that the heartbeat leaves out, unless it has only just begun', async () => {
    const { api, pass } = await startTimed();
    const runner = await api.runner();
    await Promise.all([api.start(), api.start()]);
    const [kept, lost] = [await runner.begin(), await runner.begin()];
    const beat = (): Promise<unknown> =>
      api.ok('POST', '/runner/heartbeat', { runner_id: runner.id, run_ids: [kept.run_id] });
    await beat();
    expect((await api.run(lost.run_id)).status).toBe('running');
    await pass(21);
    await beat();
    expect((await api.run(lost.run_id)).error).toMatch(/lost track/);
    expect((await api.run(kept.run_id)).status).toBe('running');
  });

  it('fails what a restarted runner had begun, and requeues what it had only claimed', async () => {
    const { api } = await start();
    const runner = await api.runner({ instance_id: 'first' });
    await Promise.all([api.start(), api.start()]);
    const [begun, claimed] = [await runner.begin(), await runner.claim()];
    await api.runner({ instance_id: 'first' });
    expect((await api.run(begun.run_id)).status).toBe('running');
    await api.runner({ instance_id: 'second' });
    expect((await api.run(begun.run_id)).error).toMatch(/died and was started again/);
    expect((await api.run(claimed.run_id)).status).toBe('pending');
    const beat = await api.call('POST', '/runner/heartbeat', { runner_id: runner.id, instance_id: 'first' });
    expect(beat.status).toBe(409);
  });

  it('sweeps by itself', async () => {
    const { api } = await start({ RUN_NO_MATCH_TIMEOUT: '0.2' });
    expect((await api.run((await api.start()).run_id, 50)).error).toMatch(/No runner is registered/);
  });
});
