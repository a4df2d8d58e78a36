import { ClaimedRun } from '@quarterdeck/coordinator-protocol';
import { expect, it } from 'vitest';
import { agentFile, writeBlueprints } from './blueprint-files.js';
import { describeOnBothEngines, type FakeRunner, refusal } from './harness.js';

const blueprints = (): Record<string, string> => ({
  RUNNER_POLL_TIMEOUT: '0.02',
  AGENT_ORCHESTRATOR_AGENTS_DIR: writeBlueprints({
    ...agentFile('boxed', { sandbox: true }),
    ...agentFile('off', { sandbox: false }),
    ...agentFile('address', { sandbox: { allow: ['https://example.test/'] } }),
    ...agentFile('word', { sandbox: 'yes' }),
    ...agentFile('misspelt', { sandboxed: true }),
  }),
});
const sandboxOf = (...allow: string[]) => ({
  allow,
  read: [],
  hostname: 'host-a',
  folder: '/srv/project',
  is_worktree: false,
});
/** The release sends no level. */
const RELEASED = { project_dir: '/srv/old', api_level: undefined };

async function beginIn(runner: FakeRunner, sandbox: object): Promise<ClaimedRun> {
  const run = await runner.begin();
  expect((await runner.report(run, 'sandbox', { sandbox })).status).toBe(200);
  return ClaimedRun.parse(run);
}

describeOnBothEngines('sandboxes', ({ start }) => {
  it('refuses a blueprint whose sandbox cannot be read, and says how to write it', async () => {
    const { api } = await start(blueprints());
    for (const [agent_name, words] of [
      ['address', 'without a scheme'],
      ['word', 'Write true'],
      ['misspelt', 'Did you mean "sandbox"'],
    ])
      expect(await api.tryStart({ agent_name })).toMatchObject(refusal('not_configured', words));
  });

  it('keeps a sandboxed run from a runner that is too old, and says why it waits', async () => {
    const { api } = await start(blueprints());
    const old = await api.runner(RELEASED);
    const boxed = await api.start({ agent_name: 'boxed' });
    const off = await api.start({ agent_name: 'off' });
    expect([(await old.claim()).run_id, await old.poll()]).toEqual([off.run_id, null]);
    expect((await api.run(boxed.run_id)).waiting_reason).toMatch(
      /too old for sessions in a sandbox.*upgrade/,
    );
    expect(await api.tryStart({ parent_session_id: boxed.session_id })).toMatchObject(
      refusal('conflict', 'has no sandbox yet'),
    );
    const run = await (await api.runner()).claim();
    expect(run.resolved_agent_blueprint?.sandbox).toEqual({ allow: [], read: [] });
  });

  it("has a deleted session's sandbox removed on its machine, and not when the deletion is refused", async () => {
    const { api } = await start(blueprints());
    const runner = await api.runner();
    const elsewhere = await api.runner({ hostname: 'host-b' });
    await api.start({ session_id: 's' });
    const run = await beginIn(runner, sandboxOf());
    expect(await api.call('DELETE', '/sessions/s')).toMatchObject({ status: 409 });
    await runner.complete(run);
    expect([await runner.poll(), await elsewhere.poll()]).toEqual([null, null]);

    await api.ok('DELETE', '/sessions/s');
    expect((await runner.claimJob()).request).toMatchObject({
      kind: 'discard',
      session_id: 's',
      runner_id: runner.id,
    });
  });

  it("holds every later turn and every child to a profile's sandbox", async () => {
    const { api } = await start(blueprints());
    const [runner, old] = [await api.runner(), await api.runner(RELEASED)];
    const elsewhere = await api.runner({ hostname: 'host-b' });
    const sandbox = sandboxOf('a.test');
    await api.start({ session_id: 'lead' });
    await api.resume('lead');
    const first = await beginIn(runner, sandbox);
    expect([first.sandbox, (await api.session('lead')).sandbox]).toEqual([undefined, sandbox]);

    const agent = api.as(first.run_token);
    expect(await agent.tryStart({ additional_demands: { hostname: 'host-b' } })).toMatchObject(
      refusal('forbidden', 'must work on host-a'),
    );
    expect(await agent.call('POST', `/runner/runs/${first.run_id}/sandbox`, {})).toMatchObject({
      status: 403,
    });
    await agent.start({ agent_name: 'off', execution_mode: 'async_callback', ask: true });
    expect([await old.poll(), await elsewhere.poll()]).toEqual([null, null]);
    const child = await runner.begin();
    expect(child).toMatchObject({ sandbox: { parent: sandbox }, ancestors: [{ is_sandboxed: true }] });
    await runner.complete(child);
    await runner.complete(first);
    expect(await runner.report(first, 'sandbox', { sandbox: sandboxOf() })).toMatchObject({ status: 409 });

    // The queued resume, then the callback.
    for (let turns = 2; turns > 0; turns--) {
      expect(await old.poll()).toBeNull();
      const next = await runner.begin();
      expect([next.session_id, next.sandbox]).toEqual(['lead', { own: sandbox }]);
      await runner.complete(next);
    }
  });

  it('holds descendants to a sandbox that came later, has changed, or whose session is deleted', async () => {
    const { api } = await start(blueprints());
    const [runner, old] = [await api.runner(), await api.runner(RELEASED)];
    for (const [session_id, parent_session_id] of [['lead'], ['child', 'lead'], ['grandchild', 'child']]) {
      await api.start({ session_id, parent_session_id });
      await runner.complete(await runner.begin());
    }
    const turnOf = async (id: string, sandbox: object): Promise<ClaimedRun['sandbox']> => {
      await api.resume(id);
      const run = await beginIn(runner, sandbox);
      await runner.complete(run);
      return run.sandbox;
    };
    const [wide, middle, narrow] = [sandboxOf('a.test', 'b.test'), sandboxOf('a.test'), sandboxOf()];
    await api.resume('lead');
    await api.resume('grandchild');
    await runner.complete(await beginIn(runner, wide));
    expect(await old.poll()).toBeNull();
    const waiting = await runner.begin();
    expect(waiting.sandbox?.parent).toEqual(wide);
    await runner.complete(waiting);

    await turnOf('child', middle);
    await turnOf('lead', narrow);
    expect(await turnOf('grandchild', narrow)).toMatchObject({ parent: middle, above: [narrow] });
    for (const id of ['child', 'lead']) await api.ok('DELETE', `/sessions/${id}`);
    expect(await turnOf('grandchild', narrow)).toEqual({ own: narrow, parent: middle, above: [] });
  });
});
