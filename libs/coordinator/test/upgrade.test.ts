import { Settings } from '@quarterdeck/base';
import { openDatabase } from '@quarterdeck/database';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, it } from 'vitest';
import { COORDINATOR_SERVER_SETTINGS, DATABASE_URL_SETTING } from '../src/settings.js';
import { migrations } from '../src/store/migrations.js';
import type { Schema } from '../src/store/schema.js';
import { describeOnBothEngines } from './harness.js';

describeOnBothEngines('a database of the first schema', ({ start, kind, postgres }) => {
  it('keeps its usage and the callbacks that it owes, and gets no cost that is only a part', async () => {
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
