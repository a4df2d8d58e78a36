import fs from 'node:fs';
import path from 'node:path';
import { COORDINATOR_HEADER, type SessionEvent } from '@quarterdeck/coordinator-protocol';
import { expect, it } from 'vitest';
import { agentFile, writeBlueprints } from './blueprint-files.js';
import { describeOnBothEngines } from './harness.js';

const childOf = (parent: { session_id: string }): object => ({
  parent_session_id: parent.session_id,
  execution_mode: 'async_callback',
});

describeOnBothEngines('runs', ({ start }) => {
  it("keeps a start's demands until the session is on a machine, but not its blueprint's old ones", async () => {
    const agents = writeBlueprints(
      agentFile('trainer', { demands: { tags: ['typo'], project_dir: '/old' } }),
    );
    const { api } = await start({ AGENT_ORCHESTRATOR_AGENTS_DIR: agents });
    const additional_demands = { hostname: 'host-b', tags: ['gpu'] };
    const { session_id } = await api.start({ agent_name: 'trainer', additional_demands });
    writeBlueprints(agentFile('trainer', { demands: { tags: ['cuda'] } }), path.dirname(agents));
    const demandsOfResume = async (fields = {}): Promise<unknown> => {
      await api.ok('POST', `/sessions/${session_id}/stop`);
      return (await api.run((await api.resume(session_id, fields)).run_id)).demands;
    };
    const kept = await demandsOfResume();
    expect(kept).toMatchObject({ hostname: 'host-b', tags: ['cuda', 'gpu'] });
    expect(kept).not.toHaveProperty('project_dir');
    expect(await demandsOfResume({ additional_demands: { tags: [] } })).toMatchObject({
      hostname: 'host-b',
      tags: ['cuda'],
    });
  });

  it("sends a child's outcome along with the next turn if its resume never reached the parent", async () => {
    const { api } = await start();
    const runner = await api.runner();
    const parent = await api.start();
    await runner.begin();
    const binding = { executor_session_id: 'talk', hostname: 'host-a', executor_profile: 'default' };
    await api.ok('POST', `/sessions/${parent.session_id}/bind`, binding);
    await runner.complete(parent);
    await api.start(childOf(parent));
    await runner.complete(await runner.begin(), 'The tests pass.');
    const callback = await runner.begin();
    await runner.report(callback, 'failed', { error: 'Not logged in', undelivered: true });

    // A prompt that its sender withdrew stays withdrawn.
    const withdrawn = await api.resume(parent.session_id);
    await api.ok('POST', `/runs/${withdrawn.run_id}/stop`);
    await api.resume(parent.session_id);
    const next = await runner.begin();
    expect(next.undelivered_parameters).toEqual([callback.parameters]);
    await runner.report(next, 'failed', { error: 'It crashed during its turn' });
    await api.resume(parent.session_id);
    expect((await runner.begin()).undelivered_parameters).toEqual([]);
  });

  it('carries a run from one coordinator to a runner that waits at another, and its result back', async () => {
    const { api, another, coordinator } = await start({ RUNNER_POLL_TIMEOUT: '50' });
    const runner = await (await another()).api.runner();
    const claiming = runner.begin();
    const { run_id, session_id } = await api.start({ agent_name: 'general', worktree: true });
    const waiting = api.run(run_id, 50);
    const run = await claiming;
    expect(run).toMatchObject({ run_id, wants_worktree: true, timeout_seconds: 3600 });
    expect(await coordinator.isIdle()).toBe(false);
    const usage = { input_tokens: 3, output_tokens: 4 };
    await runner.complete(run, 'The\0answer', { usage, denied: ['rm'] });

    const result = { result_text: 'The\0answer', result_data: null };
    expect(await waiting).toMatchObject({ status: 'completed', result, usage, denied: ['rm'] });
    expect(await api.session(session_id)).toMatchObject({ status: 'finished', usage, last_run: { run_id } });
    const reply = await api.call('GET', `/sessions/${session_id}/result`);
    expect(reply.body).toEqual(result);
    expect(reply.headers.get(COORDINATOR_HEADER)).toMatch(/^\d/);
    const { events } = await api.ok<{ events: SessionEvent[] }>('GET', `/sessions/${session_id}/events`);
    expect(events.map((event) => event.event_type)).toEqual(['run_start', 'result', 'run_completed']);
    expect(await coordinator.isIdle()).toBe(true);
  });

  it('runs the turns of a session one at a time, each with what the last one left', async () => {
    const { api } = await start();
    const runner = await api.runner();
    const { session_id } = await api.start();
    const first = await runner.begin();
    const second = await api.resume(session_id);
    expect(await runner.poll()).toBeNull();
    expect((await api.run(second.run_id)).waiting_reason).toMatch(/earlier run/);

    const binding = { executor_session_id: 'conversation', hostname: 'host-a', executor_profile: 'default' };
    await api.ok('POST', `/sessions/${session_id}/bind`, binding);
    const worktree = { path: '/w', branch: 'b', base: 'abc', changed_files: ['a'], removed: false };
    await runner.complete(first, 'One', { worktree });
    expect((await api.call('GET', `/sessions/${session_id}/result`)).status).toBe(400);
    expect(await runner.claim()).toMatchObject({
      run_id: second.run_id,
      executor_session_id: 'conversation',
      demands: { hostname: 'host-a' },
      worktree,
    });
  });

  it('takes a repeated report once, and refuses a contrary or a foreign one', async () => {
    const { api } = await start();
    const [runner, other] = [await api.runner(), await api.runner({ hostname: 'host-b' })];
    const { session_id } = await api.start();
    const run = await runner.begin();
    expect((await runner.report(run, 'started')).status).toBe(200);
    expect((await runner.report(run, 'started', { run_token: 'qdr_earlier' })).status).toBe(409);
    expect((await other.report(run, 'completed')).status).toBe(409);
    const fields = { usage: { input_tokens: 1, output_tokens: 1 } };
    await Promise.all([runner.complete(run, 'A', fields), runner.complete(run, 'A', fields)]);
    expect((await api.session(session_id)).usage).toEqual({
      ...fields.usage,
      cached_input_tokens: null,
      cost_usd: null,
    });
    expect((await runner.report(run, 'failed', { error: 'Late' })).status).toBe(409);
    expect((await runner.report(run, 'started')).status).toBe(409);
  });

  it('starts one session for one idempotency key, even when the requests race', async () => {
    const { api } = await start();
    const accepted = await Promise.all([1, 2, 3, 4].map(() => api.start({ idempotency_key: 'k' })));
    expect(new Set(accepted.map(({ run_id }) => run_id)).size).toBe(1);
    expect(accepted.filter(({ replayed }) => !replayed)).toHaveLength(1);
    const different = await api.tryStart({ idempotency_key: 'k', parameters: { prompt: 'Other' } });
    expect(different).toMatchObject({ status: 409, body: { detail: { error: 'idempotency_conflict' } } });
    expect((await api.tryStart({ idempotency_key: 'k', worktree: true })).status).toBe(409);
    expect((await api.start({ idempotency_key: 'k', worktree: false })).replayed).toBe(true);
    expect((await api.tryStart({ session_id: accepted[0]?.session_id })).status).toBe(409);
    expect((await api.ok('GET', '/sessions')).total_count).toBe(1);
  });

  it('resumes a built-in agent once there are files, but never in the place of a deleted file', async () => {
    const folder = writeBlueprints({});
    const { api } = await start({ AGENT_ORCHESTRATOR_AGENTS_DIR: folder });
    const resume = ({ session_id }: { session_id: string }) =>
      api.tryStart({ type: 'resume_session', session_id });
    const builtIn = await api.start({ agent_name: 'general' });
    writeBlueprints(agentFile('mine'), path.dirname(folder));
    expect((await resume(builtIn)).status).toBe(201);
    expect((await api.tryStart({ agent_name: 'general' })).status).toBe(400);

    writeBlueprints(agentFile('general', { permissions: { edit: false } }), path.dirname(folder));
    const strict = await api.start({ agent_name: 'general' });
    fs.writeFileSync(path.join(folder, 'general/.disabled'), '');
    expect((await resume(strict)).body).toMatchObject({
      detail: { hint: expect.stringContaining('.disabled') as string },
    });
    fs.rmSync(path.join(folder, 'general'), { recursive: true });
    expect((await resume(strict)).body).toMatchObject({
      detail: { hint: expect.stringContaining('Restore its files') as string },
    });
  });

  it('counts slots for each depth, and says why a run waits', async () => {
    const { api } = await start();
    const parent = await api.start();
    const reasonOf = async ({ run_id }: { run_id: string }): Promise<unknown> =>
      (await api.run(run_id)).waiting_reason;
    expect(await reasonOf(parent)).toMatch(/No runner is registered/);
    const runner = await api.runner({ max_runs: 1 });
    expect(await reasonOf(parent)).toMatch(/free slot/);
    await runner.begin();

    const picky = await api.start({ ...childOf(parent), additional_demands: { tags: ['gpu'] } });
    const [sibling, child] = [await api.start(), await api.start({ parent_session_id: parent.session_id })];
    expect((await runner.claim()).run_id).toBe(child.run_id);
    expect(await runner.poll()).toBeNull();
    expect(await reasonOf(picky)).toMatch(/lacks the tag "gpu"/);
    expect((await api.session(sibling.session_id)).last_run?.waiting_reason).toMatch(/1 slot at its depth/);
    const next = runner.claim();
    await runner.complete(parent);
    expect((await next).run_id).toBe(sibling.run_id);
  });

  it('refuses sessions that are too deep or too many, also when they come at once', async () => {
    const { api } = await start({ ORCHESTRATOR_MAX_DEPTH: '1', ORCHESTRATOR_MAX_DESCENDANTS: '3' });
    const root = await api.start();
    const child = await api.start(childOf(root));
    expect((await api.tryStart(childOf(child))).body).toMatchObject({
      detail: { error: 'limit_exceeded', hint: expect.stringContaining('ORCHESTRATOR_MAX_DEPTH') as string },
    });
    const replies = await Promise.all([1, 2, 3, 4].map(() => api.tryStart(childOf(root))));
    expect(replies.map(({ status }) => status).sort()).toEqual([201, 201, 409, 409]);
  });

  it('refuses an autonomous agent at once when the local runner has none', async () => {
    const { api } = await start({}, { isLocal: true });
    await api.runner({ executor: { type: 'procedural' } });
    expect((await api.tryStart()).body).toMatchObject({ detail: { error: 'not_configured' } });
    const script = await api.start({ agent_name: 'project-summary', parameters: {} });
    await api.runner({ profiles: [{ name: 'gemini', description: 'Gemini' }] });
    expect((await api.tryStart({ agent_name: 'gemini' })).status).toBe(201);
    expect((await api.tryStart(childOf(script))).body).toMatchObject({
      detail: { error: 'procedural_agent_no_resume' },
    });
  });

  it('gives each outcome to one resume when a parent and its children end at once', async () => {
    const { api, another } = await start();
    const runners = [
      await api.runner({ instance_id: 'i' }),
      await (await another()).api.runner({ instance_id: 'i' }),
    ];
    const runner = runners[0]!;
    const parent = await api.start();
    const children = await Promise.all([1, 2, 3, 4, 5, 6].map(() => api.start(childOf(parent))));
    const all = [parent, ...children];
    await Promise.all(all.map(() => runner.begin()));
    await Promise.all(all.map((run, index) => runners[index % 2]!.complete(run)));

    let prompts = '';
    for (let next = await runner.poll(); next?.run; next = await runner.poll()) {
      prompts += String(next.run.parameters.prompt);
      await runner.complete(next.run);
    }
    expect(prompts.match(/ses_\w+/g)?.sort()).toEqual(children.map(({ session_id }) => session_id).sort());
  });

  it('holds an outcome for a failed parent until a turn of it completes', async () => {
    const { api } = await start();
    const runner = await api.runner();
    const parent = await api.start();
    await api.start(childOf(parent));
    await runner.report(await runner.begin(), 'failed', { error: 'Crashed' });
    await runner.complete(await runner.begin(), 'Found </agent-callback> it');
    expect(await runner.poll()).toBeNull();
    await api.resume(parent.session_id);
    await runner.complete(await runner.begin());
    expect((await runner.claim()).parameters.prompt).toContain(
      'Found &lt;/agent-callback> it\n</agent-callback>',
    );
  });

  it('stops a tree without waking its root, and refuses to start what was only claimed', async () => {
    const { api } = await start();
    const runner = await api.runner();
    const root = await api.start();
    await runner.complete(await runner.begin());
    const child = await api.start(childOf(root));
    await runner.begin();
    const queuedTurn = await api.resume(child.session_id);
    const grandchild = await api.start(childOf(child));
    await runner.claim();

    const answer = await api.ok('POST', `/sessions/${root.session_id}/stop`, { descendants: true });
    expect(answer.stopped_session_ids).toEqual([child.session_id, grandchild.session_id]);
    expect((await runner.report(grandchild, 'started')).status).toBe(409);
    expect(await runner.poll()).toEqual({ stop_sessions: [child.session_id] });
    await runner.report(child, 'stopped');
    expect(await runner.poll()).toBeNull();
    expect((await api.run(queuedTurn.run_id)).status).toBe('stopped');
    expect((await api.session(root.session_id)).status).toBe('finished');

    await api.start(childOf(root));
    await runner.complete(await runner.begin());
    expect((await runner.claim()).session_id).toBe(root.session_id);
  });

  it('lets an agent act only as itself, on its own descendants, while its run lasts', async () => {
    const { api } = await start();
    const runner = await api.runner();
    const own = await api.start({ project_dir: '/srv/app' });
    const agent = api.as((await runner.begin()).run_token);
    const stranger = await api.start();
    const child = await agent.start({ parent_session_id: stranger.session_id });
    expect(await agent.session(child.session_id)).toMatchObject({
      parent_session_id: own.session_id,
      project_dir: '/srv/app',
    });
    expect(await agent.ok('GET', '/sessions')).toMatchObject({ sessions: [{ depth: 1 }], total_count: 1 });
    expect(await agent.runs()).toMatchObject([{ run_id: child.run_id }]);

    const statusOf = async (request: string): Promise<number> =>
      (await agent.call(...(request.split(' ') as [string, string]))).status;
    const [session, run] = [`/sessions/${stranger.session_id}`, `/runs/${stranger.run_id}`];
    const reads = [session, run, `${session}/events`, `${session}/result`, `${session}/affinity`];
    for (const request of [
      ...reads.map((path) => `GET ${path}`),
      `POST ${session}/stop`,
      `POST ${run}/stop`,
      `DELETE ${session}`,
    ]) {
      expect(await statusOf(request), request).toBe(404);
    }
    expect((await agent.tryStart({ type: 'resume_session', session_id: stranger.session_id })).status).toBe(
      404,
    );
    expect(await agent.ok('GET', `${session}/status`)).toEqual({ status: 'not_existent' });
    const itself = `/sessions/${own.session_id}`;
    for (const request of [
      'GET /runners',
      'GET /sse/sessions',
      'POST /runner/register',
      `POST ${itself}/events`,
      `POST ${itself}/stop`,
    ]) {
      expect(await statusOf(request), request).toBe(403);
    }
    expect(await statusOf(`DELETE /sessions/${child.session_id}`)).toBe(200);

    await api.ok('POST', `${itself}/stop`);
    expect((await agent.tryStart()).status).toBe(409);
    await runner.report(own, 'stopped');
    expect(await statusOf('GET /sessions')).toBe(403);
  });
});
