import type { SessionAttention } from '@quarterdeck/coordinator-protocol';
import { expect, it } from 'vitest';
import { type Api, describeOnBothEngines, type FakeRunner, worktreeOf } from './harness.js';
import { listed, startTeam } from './team.js';

const attentionOf = (api: Api): Promise<SessionAttention> => api.ok('GET', '/attention');
const waiting = async (api: Api): Promise<string[]> =>
  (await attentionOf(api)).endings.map(({ session_id }) => session_id).sort();

/** Starts a session and ends its turn. One that completes has changed a file. */
async function ended(api: Api, runner: FakeRunner, session_id: string, verb: string, fields: object = {}) {
  const isDone = verb === 'completed';
  await api.start({ session_id, worktree: isDone, ...fields });
  const report = isDone ? { worktree: worktreeOf(session_id) } : { error: `${session_id} broke` };
  expect((await runner.report(await runner.begin(), verb, report)).status).toBe(200);
}

async function doJob(
  api: Api,
  runner: FakeRunner,
  request: object,
  fields: object = {},
  status = 'completed',
) {
  await api.createJob(request);
  await runner.reportJob(await runner.beginJob(), status, fields);
}

const merge = (api: Api, runner: FakeRunner, session_id: string) =>
  doJob(
    api,
    runner,
    { kind: 'merge', session_ids: [session_id] },
    { worktrees: [{ session_id, worktree: worktreeOf(session_id, { merged_commit: 'abc' }) }] },
  );

describeOnBothEngines('what needs a person', ({ start }) => {
  it('holds finished work until it is merged, published or discarded, and again after more', async () => {
    const { api } = await start();
    const runner = await api.runner();
    for (const id of ['a', 'b', 'c']) await ended(api, runner, id, 'completed');
    await api.start({ session_id: 'unchanged', worktree: true });
    await runner.complete(await runner.begin(), 'Done', {
      worktree: worktreeOf('unchanged', { changed_files: [] }),
    });
    await doJob(api, runner, { kind: 'publish', session_id: 'b' }, {}, 'failed');
    expect(await waiting(api)).toEqual(['a', 'b', 'c']);

    await merge(api, runner, 'a');
    await doJob(api, runner, { kind: 'publish', session_id: 'b' });
    await doJob(api, runner, { kind: 'discard', session_id: 'c' });
    expect(await waiting(api)).toEqual([]);

    await api.resume('b');
    const check = { command: 'make', passed: true, exit_status: 0, attempts: 2 };
    await runner.complete(await runner.begin(), 'More', {
      worktree: worktreeOf('b'),
      check: { ...check, output: 'ok', content: 'tree' },
    });
    expect((await attentionOf(api)).endings).toMatchObject([
      { session_id: 'b', error: null, unmerged_files: 1, check },
    ]);
    expect((await api.session('b')).last_check).toEqual(check);
  });

  it('holds a failure or a used-up limit until a resume, stop or discard, and no stop on request', async () => {
    const { api } = await start();
    const runner = await api.runner();
    for (const id of ['a', 'b', 'c']) await ended(api, runner, id, 'failed');
    await api.start({ session_id: 'limited', max_tokens: 10 });
    const limited = await runner.begin();
    await runner.report(limited, 'progress', { usage: { input_tokens: 20, output_tokens: 0 } });
    await runner.report(limited, 'stopped');
    await api.ok('POST', `/runs/${(await api.start()).run_id}/stop`);
    expect(await waiting(api)).toEqual(['a', 'b', 'c', 'limited']);

    await doJob(api, runner, { kind: 'discard', session_id: 'a' });
    await api.ok('POST', '/sessions/b/stop', { descendants: true });
    await api.resume('c');
    expect((await attentionOf(api)).endings).toMatchObject([
      { session_id: 'limited', error: expect.stringContaining('10') },
    ]);
  });

  it('keeps unmerged work through a stop, a lost turn and a dismissed failure', async () => {
    const { api } = await start();
    const runner = await api.runner();
    for (const id of ['queued', 'lost']) await ended(api, runner, id, 'completed');
    await api.resume('queued');
    expect(await waiting(api)).toEqual(['lost']);
    await api.ok('POST', '/sessions/queued/stop', { descendants: true });
    await api.resume('lost');
    const run = await runner.begin();
    const opened = { worktree: worktreeOf('lost', { changed_files: [] }), project_dir: '/srv/project' };
    expect((await runner.report(run, 'worktree', opened)).status).toBe(200);
    await runner.report(run, 'failed', { error: 'Gone' });
    const queued = { session_id: 'queued', status: 'stopped', error: null, unmerged_files: 1 };
    expect((await attentionOf(api)).endings).toMatchObject([{ session_id: 'lost', error: 'Gone' }, queued]);

    await api.ok('POST', '/sessions/lost/stop', { descendants: true });
    await merge(api, runner, 'queued');
    expect((await attentionOf(api)).endings).toMatchObject([
      { session_id: 'lost', status: 'failed', error: null, unmerged_files: 1 },
    ]);
    await doJob(api, runner, { kind: 'discard', session_id: 'lost' });
    expect(await waiting(api)).toEqual([]);
  });

  it('shows the work of a child whose failure its parent has answered for', async () => {
    const { api } = await start();
    const runner = await api.runner();
    await api.start({ session_id: 'parent' });
    const parent = await runner.begin();
    await api.start({
      session_id: 'child',
      worktree: true,
      parent_session_id: 'parent',
      execution_mode: 'async_poll',
    });
    await runner.report(await runner.begin(), 'failed', { error: 'Broke', worktree: worktreeOf('child') });
    expect(await waiting(api)).toEqual([]);
    await runner.complete(parent);
    expect((await attentionOf(api)).endings).toMatchObject([{ session_id: 'child', error: null }]);
  });

  it('leaves a child to its parent, but for work that the parent leaves or a failure that it missed', async () => {
    const { api } = await start();
    const runner = await api.runner();
    await api.start({ session_id: 'parent' });
    const parent = await runner.begin();
    const child = { parent_session_id: 'parent', execution_mode: 'async_poll' };
    await ended(api, runner, 'failed', 'failed', child);
    await ended(api, runner, 'ready', 'completed', child);
    await api.start({ session_id: 'late', ...child });
    const late = await runner.begin();
    expect(await waiting(api)).toEqual([]);

    await runner.complete(parent);
    const endedAt = Date.now();
    await expect.poll(() => Date.now()).toBeGreaterThan(endedAt);
    await runner.report(late, 'failed', { error: 'Too late' });
    expect((await attentionOf(api)).endings).toMatchObject([
      { session_id: 'late', root_id: 'parent' },
      { session_id: 'ready', root_id: 'parent' },
    ]);
  });

  it('waits for the last callback before work counts as finished', async () => {
    const { api } = await start();
    const runner = await api.runner();
    await api.start({ session_id: 'parent', worktree: true });
    const parent = await runner.begin();
    await api.start({ parent_session_id: 'parent', execution_mode: 'async_callback' });
    await runner.complete(parent, 'So far', { worktree: worktreeOf('parent') });
    expect(await waiting(api)).toEqual([]);
    await runner.complete(await runner.begin());
    await runner.complete(await runner.begin(), 'All', { worktree: worktreeOf('parent') });
    expect(await waiting(api)).toEqual(['parent']);
  });

  it('shows each person their own, and a request until it is answered', async () => {
    const { alice, bob, admin, machine } = await startTeam(start);
    const runner = await machine.runner();
    await ended(alice, runner, 'a', 'failed', { reference: 'todo:1' });
    await alice.start({ ask: true });
    const request = await runner.ask(await runner.begin());
    expect(await attentionOf(bob)).toEqual({ requests: [], endings: [], is_cut: false });
    expect(await listed(bob, 'reference=todo:*')).toEqual([[], 0]);
    expect(await attentionOf(alice)).toEqual(await attentionOf(admin));
    expect((await attentionOf(alice)).requests).toMatchObject([
      { request_id: request.request_id, owner: 'alice', since: request.created_at },
    ]);
    await alice.answer(request, { allow: true });
    expect((await attentionOf(alice)).requests).toEqual([]);
  });

  it("takes a runner's word for a merge only if the session has rested since it asked", async () => {
    const { api } = await start();
    const runner = await api.runner();
    await ended(api, runner, 'a', 'completed');
    const runner_id = runner.id;
    const rest = async () => (await api.ok('GET', `/runner/sessions/a/rest?runner_id=${runner_id}`)).run_id;
    const commit = 'a'.repeat(40);
    const tell = async (run_id: string, path = worktreeOf('a').path) =>
      (await api.call('POST', '/runner/sessions/a/merged', { runner_id, run_id, path, commit })).status;
    const first = await rest();
    await api.resume('a');
    expect([await rest(), await tell(first)]).toEqual([null, 409]);
    await runner.complete(await runner.begin(), 'More', { worktree: worktreeOf('a') });
    const second = await rest();
    expect([await tell(first), await tell(second, '/of/a/namesake')]).toEqual([409, 404]);
    await api.createJob({ kind: 'merge', session_ids: ['a'] });
    expect([await rest(), await tell(second)]).toEqual([null, 409]);
    await runner.reportJob(await runner.beginJob(), 'failed');
    expect(await waiting(api)).toEqual(['a']);

    expect(await tell(second)).toBe(200);
    const { worktree } = await api.session('a');
    expect(worktree).toMatchObject({ merged_commit: commit, merged_at: expect.any(String) });
    expect([await tell(second), (await api.session('a')).worktree, await waiting(api)]).toEqual([
      200,
      worktree,
      [],
    ]);
  });

  it('finds sessions by reference and by the time of their merge', async () => {
    const { api } = await start();
    const runner = await api.runner();
    const references = { a: 'todo:1', b: 'todo:12', c: 'TODO:1', d: '%🙂:1', e: undefined };
    for (const [id, reference] of Object.entries(references))
      await ended(api, runner, id, 'completed', { reference });
    expect(await listed(api, 'reference=todo:1')).toEqual([['a'], 1]);
    expect(await listed(api, 'reference=todo:*&limit=1')).toEqual([['b'], 2]);
    expect(await listed(api, `reference=${encodeURIComponent('%🙂*')}`)).toEqual([['d'], 1]);

    await merge(api, runner, 'b');
    const mergedAt = (await api.session('b')).worktree!.merged_at!;
    await merge(api, runner, 'b');
    expect(await listed(api, `merged_since=${mergedAt}`)).toEqual([['b'], 1]);
    const later = new Date(Date.parse(mergedAt) + 1).toISOString();
    expect(await listed(api, `merged_since=${later}`)).toEqual([[], 0]);
    expect((await api.call('GET', '/sessions?merged_since=soon')).status).toBe(422);
  });
});
