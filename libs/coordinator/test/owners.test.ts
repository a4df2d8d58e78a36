import { expect, it } from 'vitest';
import { type Api, describeOnBothEngines, refusal } from './harness.js';
import { listed, openStream, startTeam } from './team.js';

describeOnBothEngines('owners', ({ start }) => {
  it("answers about another's session exactly as about one that does not exist", async () => {
    const { alice, bob, machine } = await startTeam(start);
    const runner = await machine.runner();
    await alice.start({ session_id: 'ses_a', worktree: true, ask: true, idempotency_key: 'k' });
    const run = await runner.beginInWorktree();
    const request = await runner.ask(run);
    const job = await alice.createJob({ kind: 'changes', session_id: 'ses_a' });
    await bob.start({ session_id: 'ses_b' });

    const turn = { parameters: { prompt: 'Work' } };
    const repliesOf = async (session: string, runId: string, requestId: string, jobId: string) => {
      const calls: Parameters<Api['call']>[] = [
        ...['', '/status', '/result', '/events', '/affinity'].map((part): [string, string] => [
          'GET',
          `/sessions/${session}${part}`,
        ]),
        ['GET', `/sessions?descendants_of=${session}`],
        ['GET', `/sessions?parent_session_id=${session}`],
        ['POST', '/sessions/wait', { session_ids: [session], timeout_seconds: 60 }],
        ['POST', `/sessions/${session}/stop`],
        ['DELETE', `/sessions/${session}`],
        ['GET', `/runs?session_id=${session}`],
        ['GET', `/runs/${runId}?wait=60`],
        ['POST', `/runs/${runId}/stop`],
        ['POST', '/runs', { ...turn, type: 'resume_session', session_id: session }],
        ['POST', '/runs', { ...turn, type: 'start_session', parent_session_id: session }],
        [
          'POST',
          '/runs',
          { ...turn, type: 'resume_session', session_id: 'ses_b', parent_session_id: session },
        ],
        ['GET', `/requests/${requestId}`],
        ['POST', `/requests/${requestId}/answer`, { allow: true }],
        ['GET', `/jobs/${jobId}`],
        ...['inspect', 'changes', 'publish', 'discard'].map((kind): [string, string, object] => [
          'POST',
          '/jobs',
          { kind, session_id: session },
        ]),
        ['POST', '/jobs', { kind: 'merge', session_ids: ['ses_b', session] }],
        ['POST', '/jobs', { kind: 'discard', session_id: session, runner_id: runner.id }],
      ];
      const replies = await Promise.all(calls.map((call) => bob.call(...call)));
      return replies.map(({ status, body }) => `${status} ${JSON.stringify(body).replaceAll(session, 'ID')}`);
    };
    const replies = await repliesOf('ses_a', run.run_id, request.request_id, job.job_id);
    expect(replies).toEqual(await repliesOf('ses_none', 'run_none', 'req_none', 'job_none'));
    expect(replies.filter((reply) => !reply.startsWith('404'))).toHaveLength(4);
    expect(await alice.session('ses_a')).toMatchObject({ status: 'running', requests: [{ status: 'open' }] });
  });

  it('lists and counts what each owns, through changes and deletions, and all for an admin', async () => {
    const { alice, bob, admin, machine, member } = await startTeam(start);
    const runner = await machine.runner();
    await alice.start({ session_id: 'a1', agent_name: 'general' });
    await runner.complete(await runner.begin());
    await alice.start({ session_id: 'a2' });
    await alice.start({ session_id: 'gone' });
    await bob.start({ session_id: 'b1', agent_name: 'general' });
    await admin.start({ session_id: 'o1' });
    await alice.ok('DELETE', '/sessions/gone');

    expect(await listed(alice)).toEqual([['a2', 'a1'], 2]);
    expect(await listed(alice, 'status=pending')).toEqual([['a2'], 1]);
    expect(await listed(alice, 'limit=1&offset=1')).toEqual([['a1'], 2]);
    expect(await listed(bob, 'agent_name=general')).toEqual([['b1'], 1]);
    expect(await listed(await member('laptop', 'read', 'bob'))).toEqual([['b1'], 1]);
    expect(await listed(await member('carol', 'admin'))).toEqual([['o1', 'b1', 'a2', 'a1'], 4]);
    expect((await alice.runs()).map((run) => run.session_id)).toEqual(['a1', 'a2']);
    expect((await bob.ok('GET', '/runs?status=pending')).runs).toMatchObject([{ session_id: 'b1' }]);
    expect((await admin.session('b1')).owner).toBe('bob');
  });

  it("gives a child to its parent's owner, whoever starts it, and a callback's turn too", async () => {
    const { alice, bob, admin, machine } = await startTeam(start);
    const runner = await machine.runner();
    await alice.start({ session_id: 'lead' });
    const lead = await runner.begin();
    await alice.as(lead.run_token).start({ session_id: 'by-agent', execution_mode: 'async_callback' });
    await runner.complete(lead);
    await runner.complete(await runner.begin());
    await admin.start({ session_id: 'by-admin', parent_session_id: 'lead' });
    await admin.resume('by-agent');
    expect(await listed(alice, 'descendants_of=lead')).toEqual([['by-admin', 'by-agent'], 2]);
    expect(await alice.runs()).toHaveLength(5);
    expect(await listed(bob, 'parent_session_id=lead')).toEqual([[], 0]);

    await bob.start({ session_id: 'other' });
    const across = { type: 'resume_session', session_id: 'lead', parent_session_id: 'other' };
    expect(await admin.tryStart(across)).toMatchObject(refusal('invalid_input', 'belongs to alice'));
  });

  it('keeps idempotency keys apart, and an id with its owner even after a deletion', async () => {
    const { alice, bob, admin, member } = await startTeam(start);
    const key = { idempotency_key: 'nightly' };
    const [hers, his] = [await alice.start(key), await bob.start(key)];
    expect(his.session_id).not.toBe(hers.session_id);
    expect(await bob.start(key)).toMatchObject({ session_id: his.session_id, replayed: true });
    const below = { ...key, parent_session_id: hers.session_id };
    await admin.start(below);
    const narrow = await member('script', 'write', 'operator');
    expect(await narrow.tryStart(below)).toMatchObject(refusal('not_found'));

    await alice.start({ session_id: 'mine' });
    expect(await bob.tryStart({ session_id: 'mine' })).toMatchObject(refusal('conflict', 'cannot be used'));
    await alice.ok('DELETE', '/sessions/mine');
    expect(await bob.tryStart({ session_id: 'mine' })).toMatchObject(refusal('conflict', 'cannot be used'));
    await alice.start({ session_id: 'mine' });
    await alice.ok('DELETE', '/sessions/mine');
  });

  it("shows and discards only the caller's worktrees, those of deleted sessions too", async () => {
    const { alice, bob, admin, machine } = await startTeam(start);
    const runner = await machine.runner({ executor: { type: 'autonomous', config: { key: 'private' } } });
    for (const [api, session_id] of [
      [alice, 'kept'],
      [alice, 'deleted'],
      [bob, 'his'],
    ] as const)
      await api.start({ session_id, worktree: true });
    await alice.ok('DELETE', '/sessions/deleted');
    const worktrees = ['kept', 'deleted', 'his', 'unknown'].map((session_id) => ({
      session_id,
      path: null,
      branch: session_id,
      repository: '/srv/project',
      state: 'unmerged',
    }));
    const job = await alice.createJob({ kind: 'list', runner_id: runner.id });
    await runner.reportJob(await runner.beginJob(), 'completed', { result: { worktrees } });
    expect((await alice.job(job)).result).toEqual({ worktrees: worktrees.slice(0, 2) });
    expect((await admin.job(job)).result).toEqual({ worktrees });

    const discard = (api: Api, session_id: string) =>
      api.tryJob({ kind: 'discard', session_id, runner_id: runner.id });
    const replies = [
      await discard(bob, 'deleted'),
      await discard(alice, 'unknown'),
      await discard(alice, 'deleted'),
    ];
    expect(replies.map(({ status }) => status)).toEqual([404, 404, 201]);
    expect(JSON.stringify(await bob.ok('GET', '/runners'))).not.toContain('private');
    expect(JSON.stringify(await admin.ok('GET', '/runners'))).toContain('private');
  });

  it("streams only the caller's sessions, also from another coordinator", async () => {
    const { alice, bob, admin, machine, another } = await startTeam(start);
    const runner = await machine.runner();
    await alice.start({ session_id: 'hers' });
    const { api: second } = await another();
    const his = await openStream(second.as(bob.token));
    const aimed = await openStream(bob, 'session_id=hers');
    const [own, all] = [await openStream(alice), await openStream(admin)];

    await runner.begin();
    const event = { session_id: 'hers', event_type: 'message', timestamp: new Date().toISOString() };
    await machine.ok('POST', '/sessions/hers/events', event);
    await machine.ok('DELETE', `/runners/${runner.id}?self=true`);
    await expect.poll(() => own.text).toContain('event: run_failed');
    await alice.ok('DELETE', '/sessions/hers');
    await bob.start({ session_id: 'his-own' });

    await expect.poll(() => his.text).toContain('his-own');
    for (const stream of [own, all]) await expect.poll(() => stream.text).toContain('event: session_deleted');
    expect(his.text + aimed.text).not.toContain('hers');
    expect(own.text).not.toContain('his-own');
  });

  it('names who answered a request, also when the answer is remembered', async () => {
    const { alice, machine } = await startTeam(start);
    const runner = await machine.runner();
    const { session_id } = await alice.start({ ask: true });
    const run = await runner.begin();
    await alice.answer(await runner.ask(run), { allow: true, remember: true });
    expect(await runner.ask(run)).toMatchObject({
      status: 'allowed',
      answered_by: null,
      answered_by_caller: 'alice',
    });
    expect((await alice.events(session_id)).at(-1)?.reason).toContain('was allowed by alice');
  });
});
