import type { AgentRequest, Session } from '@quarterdeck/coordinator-protocol';
import { expect, it } from 'vitest';
import { agentFile, writeBlueprints } from './blueprint-files.js';
import { describeOnBothEngines, refusal } from './harness.js';

const QUESTION = { kind: 'question', summary: 'Which port?', subject: 'port' };
const idsOf = (requests: AgentRequest[] = []): string[] => requests.map(({ request_id }) => request_id);

describeOnBothEngines('requests', ({ start }) => {
  async function startAsking(env = {}) {
    const started = await start(env);
    const runner = await started.api.runner();
    await started.api.start({ session_id: 's', ask: true });
    return { ...started, runner, run: await runner.begin() };
  }

  it('keeps a request through a restart, and gives racing answers one winner', async () => {
    const { runner, run, coordinator, another } = await startAsking();
    const request = await runner.ask(run, { summary: 'Run npm ci\nand more' });
    expect(await runner.ask(run, { request_id: request.request_id })).toEqual(request);
    expect(await runner.tryAsk(run, { request_id: request.request_id, subject: 'other' })).toMatchObject(
      refusal('conflict', 'another request'),
    );
    await coordinator.close();

    const apis = [(await another()).api, (await another()).api] as const;
    expect(await apis[0].run(run.run_id, 600)).toMatchObject({
      requests: [{ ...request, status: 'open', session_id: 's' }],
      activity: 'Waiting for an answer: Run npm ci and more',
      waiting_reason: expect.stringContaining(request.request_id),
    });
    const waiting = apis[0].request(request, 600);
    const replies = await Promise.all(
      [0, 1, 0, 1].map((side) => apis[side]!.answer(request, { allow: side === 0 })),
    );
    const { status } = await waiting;
    expect(replies.filter((reply) => reply.status === 200)).toMatchObject([
      { body: { request: { status } } },
    ]);
    expect(replies.filter((reply) => reply.status !== 200)).toMatchObject(
      Array(3).fill(refusal('conflict', `It was ${status}`)),
    );
    expect((await apis[1].events('s')).slice(1)).toMatchObject([
      {
        event_type: 'request_opened',
        run_id: run.run_id,
        reason: expect.stringContaining('Run npm ci and more'),
      },
      { event_type: 'request_closed', reason: expect.stringContaining(`was ${status}`) },
    ]);
    expect((await apis[1].run(run.run_id)).waiting_reason).toBeUndefined();
  });

  it('takes only an answer that fits the kind of request', async () => {
    const { api, runner, run } = await startAsking();
    const [permission, question] = [await runner.ask(run), await runner.ask(run, QUESTION)];
    for (const [request, answer, words] of [
      [permission, {}, 'needs `allow`'],
      [permission, { answer: 'yes' }, 'needs `allow`'],
      [permission, { allow: true, answer: 'but only in /tmp' }, 'would never see'],
      [question, { allow: true }, 'needs `answer`'],
      [question, { answer: ' ' }, 'needs `answer`'],
    ] as const)
      expect(await api.answer(request, answer)).toMatchObject(refusal('invalid_input', words));
    expect(await api.answer({ request_id: 'req_none' }, { allow: true })).toMatchObject(refusal('not_found'));

    await api.answer(permission, { allow: false, answer: 'Use pnpm' });
    await api.answer(question, { answer: '8080\n' });
    expect(await api.request(permission)).toMatchObject({
      status: 'denied',
      answer: 'Use pnpm',
      answered_by: null,
    });
    expect(await api.request(question)).toMatchObject({ status: 'answered', answer: '8080\n' });
    expect(await api.answer(await runner.ask(run, QUESTION), { allow: false })).toMatchObject({
      body: { request: { status: 'denied' } },
    });
  });

  it('remembers a decision for that session only, across its turns', async () => {
    const { api, runner, run } = await startAsking();
    const [first, twin, question] = [
      await runner.ask(run),
      await runner.ask(run),
      await runner.ask(run, QUESTION),
    ];
    await api.answer(first, { allow: true, remember: true });
    expect((await api.request(twin)).status).toBe('allowed');
    expect(idsOf((await api.session('s')).requests)).toEqual([question.request_id]);
    await api.answer(question, { answer: '80', remember: true });
    await api.answer(await runner.ask(run, { subject: 'once' }), { allow: true });
    await runner.complete(run);

    await api.resume('s');
    const next = await runner.begin();
    expect((await runner.ask(next)).status).toBe('allowed');
    expect(await runner.ask(next, QUESTION)).toMatchObject({ status: 'answered', answer: '80' });
    expect(
      (await api.events('s'))
        .filter(({ run_id }) => run_id === next.run_id)
        .map(({ event_type }) => event_type),
    ).toEqual(['run_start', 'request_closed', 'request_closed']);
    expect((await runner.ask(next, { subject: 'once' })).status).toBe('open');
    await api.start({ ask: true, parent_session_id: 's' });
    expect((await runner.ask(await runner.begin())).status).toBe('open');
  });

  it('lets an agent answer only below itself, and allow only what it may do', async () => {
    const permissions = { commands: ['npm test'] };
    const servers = { 'agents/lead/agent.mcp.json': { mcpServers: { docs: { command: 'docs' } } } };
    const { api } = await start({
      AGENT_ORCHESTRATOR_AGENTS_DIR: writeBlueprints({ ...agentFile('lead', { permissions }), ...servers }),
    });
    const runner = await api.runner();
    await api.start({ session_id: 'lead', agent_name: 'lead', project_dir: '/srv/app', ask: true });
    const lead = api.as((await runner.begin()).run_token);
    await lead.start({ session_id: 'middle' });
    const middle = await runner.begin();
    expect(middle.ask).toBe(false);
    expect(await runner.tryAsk(middle)).toMatchObject(refusal('conflict', '`ask` is off'));
    await api.start({
      session_id: 'isolated',
      parent_session_id: 'middle',
      project_dir: '/srv/app',
      worktree: true,
    });
    await runner.begin();
    await api.ok('PATCH', '/sessions/middle/metadata', { hostname: 'host-b' });
    await api.start({ parent_session_id: 'isolated', ask: true });
    const run = await runner.begin();
    expect(run.ancestors).toMatchObject([
      { session_id: 'isolated', folder: null },
      { session_id: 'middle', folder: null, permissions: { edit: true, commands: [] }, servers: [] },
      { session_id: 'lead', folder: '/srv/app', permissions, servers: ['docs'] },
    ]);
    await api.start();
    const stranger = api.as((await runner.begin()).run_token);

    const request = await runner.ask(run, { grantable_by: ['lead'] });
    const twin = await runner.ask(run);
    expect(await stranger.call('GET', `/requests/${request.request_id}`)).toMatchObject(refusal('not_found'));
    expect(await stranger.answer(request, { allow: false })).toMatchObject(refusal('not_found'));
    expect(await api.as(run.run_token).answer(request, { allow: false })).toMatchObject(
      refusal('forbidden', 'its own'),
    );
    expect(await api.as(middle.run_token).answer(request, { allow: true })).toMatchObject(
      refusal('forbidden', 'a person must answer'),
    );
    expect(
      (await lead.call('POST', `/runner/requests/${twin.request_id}/cancel`, { runner_id: runner.id }))
        .status,
    ).toBe(403);
    await lead.answer(request, { allow: true, remember: true });
    expect(await lead.request(request)).toMatchObject({ status: 'allowed', answered_by: 'lead' });
    // What it remembered reaches no further than its rights.
    expect((await runner.ask(run, { grantable_by: ['lead'] })).status).toBe('allowed');
    expect((await runner.ask(run)).status).toBe('open');
    expect((await api.as(middle.run_token).answer(twin, { allow: false })).status).toBe(200);
    expect((await lead.answer(await runner.ask(run, QUESTION), { answer: '80' })).status).toBe(200);
  });

  it("ends waits for a descendant's request, unless they ignore it", async () => {
    const { api, runner, run, another } = await startAsking();
    const other = (await another()).api;
    await api.start({ session_id: 'child', parent_session_id: 's', ask: true });
    const child = await runner.begin();
    await api.start({ session_id: 'sibling', parent_session_id: 's' });
    const waits = [other.run(run.run_id, 600), other.wait(['sibling', 's']).then((both) => both[1])];
    const ignoring = [
      other.ok('GET', `/runs/${run.run_id}?wait=600&ignore_requests=true`),
      other.wait(['s'], { ignore_requests: true }).then(([session]) => session),
    ];
    const request = await runner.ask(child);
    expect(await Promise.all(waits)).toMatchObject(Array(2).fill({ status: 'running', requests: [request] }));
    const { sessions } = await api.ok<{ sessions: Session[] }>('GET', '/sessions');
    expect(sessions.map(({ requests }) => requests)).toEqual([[], [request], [request]]);
    expect(sessions[1]?.last_run?.activity).toContain('Waiting for an answer');
    expect((await api.runs()).map(({ requests }) => requests)).toEqual([[request], [request], []]);
    await runner.complete(run);
    expect(await Promise.all(ignoring)).toMatchObject([{ status: 'completed' }, { status: 'finished' }]);
  });

  it('cancels a request that is withdrawn, or whose run stops or ends, and deletes it with its session', async () => {
    const { api, runner, run } = await startAsking();
    const [withdrawn, stopped] = [await runner.ask(run), await runner.ask(run)];
    const stranger = await api.runner({ hostname: 'host-b' });
    const withdraw = (runner_id: string) =>
      api.call('POST', `/runner/requests/${withdrawn.request_id}/cancel`, { runner_id });
    expect([(await stranger.tryAsk(run)).status, (await withdraw(stranger.id)).status]).toEqual([409, 409]);
    for (const reply of [await withdraw(runner.id), await withdraw(runner.id)])
      expect(reply.body).toMatchObject({ request: { status: 'cancelled' } });

    const waiting = api.request(stopped, 600);
    await api.ok('POST', '/sessions/s/stop');
    expect([(await waiting).status, (await runner.ask(run)).status]).toEqual(['cancelled', 'cancelled']);
    await runner.report(run, 'stopped');
    expect(await runner.tryAsk(run)).toMatchObject(refusal('conflict', 'stopped'));

    await api.resume('s');
    const orphan = await runner.ask(await runner.begin());
    await api.ok('DELETE', `/runners/${runner.id}?self=true`);
    expect(await api.answer(orphan, { allow: true })).toMatchObject(refusal('conflict', 'was cancelled'));
    await api.ok('DELETE', '/sessions/s');
    expect((await api.call('GET', `/requests/${orphan.request_id}`)).status).toBe(404);
  });

  it('tells one who waits of an expiry without a sweep', async () => {
    const { api, runner, run } = await startAsking({ ORCHESTRATOR_REQUEST_SECONDS: '0.1' });
    expect((await api.request(await runner.ask(run), 600)).status).toBe('expired');
  });

  it('bounds the open requests of a run', async () => {
    const { runner, run } = await startAsking();
    await Promise.all(Array.from({ length: 50 }, () => runner.ask(run)));
    expect(await runner.tryAsk(run)).toMatchObject(refusal('limit_exceeded', '50 open requests'));
  });
});
