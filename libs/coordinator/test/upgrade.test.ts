import { hashOf } from '@quarterdeck/auth';
import { Settings } from '@quarterdeck/base';
import { type Database, openDatabase } from '@quarterdeck/database';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, it } from 'vitest';
import { COORDINATOR_SERVER_SETTINGS, DATABASE_URL_SETTING } from '../src/settings.js';
import { migrations } from '../src/store/migrations.js';
import type { Schema } from '../src/store/schema.js';
import { describeOnBothEngines, refusal, worktreeOf } from './harness.js';
import { listed, startTeam } from './team.js';

describeOnBothEngines('a database of the first schema', ({ start, kind, postgres }) => {
  async function openOld(): Promise<{ env: Record<string, string>; old: Database<Schema> }> {
    const env = {
      QUARTERDECK_HOME: temporaryFolder(),
      ORCHESTRATOR_DATABASE_URL: kind === 'postgres' ? await (await postgres()).createDatabase() : '',
    };
    const old = await openDatabase<Schema>({
      settings: new Settings({ program: 'test', specs: COORDINATOR_SERVER_SETTINGS, env, findDotenv: false }),
      name: 'orchestrator',
      urlSetting: DATABASE_URL_SETTING,
      migrations: migrations.slice(0, 1),
    });
    return { env, old };
  }

  it('shows its worktrees, finds their machines, routes its queue and replays its keys', async () => {
    const { env, old } = await openOld();
    const now = Date.now();
    const store = (id: string, session: object, run: object): Promise<void> =>
      old.write(async (db) => {
        const shared = { session_id: id, root_id: id, depth: 0, wants_worktree: 1, created_at: now };
        await db
          .insertInto('sessions')
          .values({
            ...shared,
            agent_type: 'autonomous',
            status: 'finished',
            path: `${id}/`,
            last_run_id: id,
            ...session,
          })
          .execute();
        await db
          .insertInto('runs')
          .values({
            ...shared,
            run_id: id,
            type: 'start_session',
            status: 'completed',
            execution_mode: 'sync',
            parameters: '{"prompt":"Work"}',
            demands: '{}',
            timeout_ms: 60_000,
            timeout_at: now + 60_000,
            completed_at: now,
            ...run,
          })
          .execute();
      });
    const { changed_files, ...summary } = worktreeOf('done', { changed_files: ['a\0b'] });
    await store(
      'done',
      { hostname: 'host-a', worktree: JSON.stringify({ ...summary, changed_files }) },
      {
        report: JSON.stringify({ check: { command: 'make', passed: true, output: 'ok' } }),
        completed_at: now + 1,
      },
    );
    await store('script', { worktree: JSON.stringify(worktreeOf('script')) }, { runner_id: 'lnch_gone' });
    await store('killed', { hostname: 'host-a', status: 'failed' }, { status: 'failed' });
    const request_hash = hashOf('["start_session",null,null,null,[["prompt","Work"]],"worktree"]');
    const queued = { status: 'pending', completed_at: null, idempotency_key: '/k', request_hash };
    await store('queued', { status: 'pending' }, queued);
    await old.close();

    const { api } = await start(env);
    expect((await api.session('done')).worktree).toEqual(summary);
    expect((await api.ok('GET', '/attention')).endings).toMatchObject([
      { session_id: 'killed' },
      { session_id: 'done', unmerged_files: 1, check: { command: 'make', passed: true } },
      { session_id: 'script', check: null },
    ]);
    expect(await api.start({ worktree: true, idempotency_key: 'k' })).toMatchObject({
      run_id: 'queued',
      replayed: true,
    });
    const upstream = await api.runner({ instance_id: null, api_level: null, project_dir: '/other' });
    expect(await upstream.poll()).toBeNull();
    const runner = await api.runner();
    expect((await runner.begin()).run_id).toBe('queued');

    await api.createJob({ kind: 'merge', session_ids: ['done', 'script'] });
    expect((await runner.beginJob()).sessions).toMatchObject([
      { worktree: { changed_files }, worktree_plan: {}, task: 'Work' },
      { worktree: worktreeOf('script') },
    ]);
    await api.createJob({ kind: 'changes', session_id: 'killed' });
    expect((await runner.beginJob()).sessions).toMatchObject([{ session_id: 'killed' }]);
    // Nothing says which of two machines a session is on that was never bound.
    await api.runner({ hostname: 'host-b' });
    expect((await api.tryJob({ kind: 'discard', session_id: 'script' })).body).toMatchObject({
      error: { reason: 'runner_away' },
    });
  });

  it('belongs to the operator, with its totals and the id of a deleted root', async () => {
    const { env, old } = await openOld();
    const shared = { session_id: 'orphan', root_id: 'root', depth: 1, created_at: 1 };
    await old.write(async (db) => {
      const session = {
        status: 'finished',
        agent_type: 'autonomous',
        path: 'a/b/',
        last_run_id: 'b',
      } as const;
      await db
        .insertInto('sessions')
        .values({ ...shared, ...session })
        .execute();
      const run = {
        run_id: 'b',
        type: 'start_session',
        status: 'completed',
        execution_mode: 'sync',
      } as const;
      const rest = { parameters: '{}', demands: '{}', timeout_ms: 1, timeout_at: 1, completed_at: 1 };
      await db
        .insertInto('runs')
        .values({ ...shared, ...run, ...rest })
        .execute();
    });
    await old.close();

    const { admin, alice, member } = await startTeam(start, env);
    const operator = await member('script', 'write', 'operator');
    expect(await listed(operator, 'status=finished')).toEqual([['orphan'], 1]);
    expect(await operator.runs()).toMatchObject([{ run_id: 'b' }]);
    expect([await listed(alice), await alice.runs()]).toEqual([[[], 0], []]);
    expect(await alice.tryStart({ session_id: 'root' })).toMatchObject(refusal('conflict'));
    await alice.start({ session_id: 'hers' });
    await operator.ok('DELETE', '/sessions/orphan');
    expect([await listed(operator), await listed(admin)]).toEqual([
      [[], 0],
      [['hers'], 1],
    ]);
  });

  it('keeps its usage and the callbacks that it owes, and gets no cost that is only a part', async () => {
    const { env, old } = await openOld();
    const usage = { input_tokens: 7, output_tokens: 3 };
    const now = Date.now();
    const shared = { root_id: 'parent', created_at: now };
    const session = { ...shared, agent_type: 'autonomous' } as const;
    const run = {
      ...shared,
      type: 'start_session',
      parameters: '{"prompt":"Go"}',
      demands: '{}',
      timeout_ms: 60_000,
      timeout_at: now + 60_000,
    } as const;
    const [parent, child] = [
      { session_id: 'parent', depth: 0 },
      { session_id: 'child', depth: 1, parent_session_id: 'parent' },
    ];
    await old.write(async (db) => {
      await db
        .insertInto('sessions')
        .values({ ...session, ...parent, ...usage, status: 'finished', path: 'a/', last_run_id: 'a' })
        .execute();
      await db
        .insertInto('sessions')
        .values({ ...session, ...child, status: 'pending', path: 'a/b/', last_run_id: 'b' })
        .execute();
      await db
        .insertInto('runs')
        .values([
          {
            ...run,
            ...parent,
            run_id: 'a',
            status: 'completed',
            execution_mode: 'sync',
            started_at: now,
            completed_at: now,
            report: JSON.stringify({ usage }),
          },
          {
            ...run,
            ...child,
            run_id: 'b',
            status: 'pending',
            execution_mode: 'async_callback',
            callback_root_id: 'parent',
          },
        ])
        .execute();
    });
    await old.close();

    const { api } = await start(env);
    expect((await api.run('a')).usage).toEqual({ ...usage, cached_input_tokens: null, cost_usd: null });
    expect(await api.session('parent')).toMatchObject({ usage, ask: false, awaited_session_ids: ['child'] });
    const runner = await api.runner();
    const priced = { usage: { ...usage, cost_usd: 1 } };
    await runner.complete(await runner.begin(), 'The finding', priced);
    const callback = await runner.begin();
    expect(callback.parameters.prompt).toContain('The finding');
    await runner.complete(callback, 'Done', priced);
    expect((await api.session('child')).usage?.cost_usd).toBe(1);
    expect((await api.session('parent')).usage).toMatchObject({ input_tokens: 14, cost_usd: null });
  });
});
