import { API_LEVEL, ClaimedRun, type Session } from '@quarterdeck/coordinator-protocol';
import { expect, it } from 'vitest';
import { agentFile, writeBlueprints } from './blueprint-files.js';
import { describeOnBothEngines, refusal, worktreeOf } from './harness.js';

const CHECKED = { setup: 'npm ci', check: 'npm test -- ${params.prompt} ${env.HOME}', copy: ['.env'] };
const blueprints = (): Record<string, string> => ({
  RUNNER_POLL_TIMEOUT: '0.02',
  AGENT_ORCHESTRATOR_AGENTS_DIR: writeBlueprints({
    ...agentFile('checked', CHECKED),
    ...agentFile('lead', { permissions: { commands: ['npm test'] } }),
    ...agentFile('foreign', {
      copyright: 'Me',
      checks: [],
      setup_notes: '',
      max_turns: 3,
      setup: { os: 'x' },
    }),
  }),
});
const PASSED = {
  command: 'npm test',
  passed: true,
  exit_status: 0,
  output: 'ok',
  attempts: 1,
  content: 'abc',
};

describeOnBothEngines('worktrees', ({ start }) => {
  it('refuses by name an option that would be ignored, and stores nothing', async () => {
    const { api } = await start();
    await api.start({ session_id: 'plain' });
    await api.start({ session_id: 'isolated', worktree: true });
    const resume = (session_id: string): object => ({ type: 'resume_session', session_id });
    const options = {
      base: 'main',
      branch: 'b',
      copy: [],
      setup: '',
      check: 'true',
      max_fix_attempts: 0,
      check_timeout_seconds: 1,
    };
    for (const [request, names] of [
      [options, Object.keys(options).join(', ')],
      [{ worktree: true, merge_target: true }, 'merge_target'],
      [{ ...resume('isolated'), ...options }, 'base, branch'],
      [{ ...resume('plain'), worktree: true }, 'worktree'],
      [{ ...resume('plain'), check: 'true', merge_target: false }, 'check, merge_target'],
    ] as const) {
      expect(await api.tryStart(request)).toMatchObject(refusal('invalid_input', `${names} cannot be used`));
    }
    expect(await api.runs()).toHaveLength(2);
    expect((await api.resume('isolated', { worktree: true, base: null })).status).toBe('pending');
  });

  it("gives every turn the session's options over its blueprint's, with no placeholder filled", async () => {
    const { api } = await start(blueprints());
    const runner = await api.runner();
    await api.start({ session_id: 's', agent_name: 'checked', worktree: true, base: 'dev', setup: '' });
    const first = await runner.begin();
    expect(ClaimedRun.parse(first).worktree_plan).toEqual({ ...CHECKED, base: 'dev', setup: '' });
    await api.resume('s', { check: 'make', max_fix_attempts: 0, merge_target: true });
    await runner.complete(first);
    const second = await runner.begin();
    const worktree_plan = { base: 'dev', copy: ['.env'], setup: '', check: 'make', max_fix_attempts: 0 };
    expect(second).toMatchObject({ worktree_plan, merge_target: true });

    await api.as(second.run_token).start({ session_id: 'child', execution_mode: 'async_callback' });
    // The runner skips the check of an interim answer, and asks while the run is still active.
    expect(await api.session('s')).toMatchObject({ status: 'running', awaited_session_ids: ['child'] });
    const child = await runner.begin();
    expect(child.worktree_plan).toBeUndefined();
    await runner.complete(child);
    expect((await api.session('s')).awaited_session_ids).toEqual(['child']);
    await runner.complete(second);
    const callback = await runner.begin();
    expect([callback.worktree_plan, callback.merge_target]).toEqual([worktree_plan, undefined]);
  });

  it('says whose command each is, with the rights of then, until a person replaces it', async () => {
    const { api } = await start(blueprints());
    const [here, there] = [await api.runner(), await api.runner({ hostname: 'host-b' })];
    await api.start({ session_id: 'lead', agent_name: 'lead', worktree: true });
    const leadRun = await here.beginInWorktree();
    const lead = api.as(leadRun.run_token);
    const rights = {
      session_id: 'lead',
      permissions: { commands: ['npm test'] },
      folder: '/home/worktrees/lead',
    };

    await lead.start({ session_id: 'far', worktree: true, agent_name: 'checked' });
    const far = (await there.begin()).worktree_plan;
    expect(far).toEqual({
      ...CHECKED,
      started_by: expect.objectContaining({ session_id: 'lead', folder: null }),
    });

    await api.start({ session_id: 'near', parent_session_id: 'lead', worktree: true, check: 'npm test' });
    const near = await here.begin();
    expect(near.worktree_plan).toMatchObject({ started_by: rights, check_by: rights });
    expect(near.worktree_plan).not.toHaveProperty('setup_by');
    await lead.resume('near', { setup: 'npm ci' });
    await api.resume('near', { check: 'make' });
    await here.complete(leadRun);
    await api.ok('DELETE', '/sessions/lead');
    await here.complete(near);
    const plan = (await here.begin()).worktree_plan;
    expect(plan).toMatchObject({ check: 'make', started_by: rights, setup_by: rights });
    expect(plan).not.toHaveProperty('check_by');
  });

  it('compares the options of a repeated request', async () => {
    const { api } = await start();
    const request = { idempotency_key: 'k', worktree: true, check: 'true' };
    await api.start(request);
    expect((await api.start({ ...request, setup: null })).replayed).toBe(true);
    for (const other of [{ check: '' }, { max_fix_attempts: 0 }, { copy: [] }, { branch: 'b' }])
      expect(await api.tryStart({ ...request, ...other })).toMatchObject(refusal('conflict'));
  });

  it("warns of a blueprint's commands that are not run, whatever the runner's warnings are", async () => {
    const { api } = await start(blueprints());
    const runner = await api.runner();
    const warning = expect.stringContaining('a setup and a check, which were not run');
    const { run_id } = await api.start({ session_id: 's', agent_name: 'checked' });
    expect((await api.session('s')).last_run?.warnings).toEqual([warning]);
    await runner.complete(await runner.begin(), 'Done', { warnings: ['Slow'] });
    expect((await api.run(run_id)).warnings).toEqual([warning, 'Slow']);

    const warningsOf = async (fields: object): Promise<unknown> =>
      (await api.run((await api.start(fields)).run_id)).warnings;
    expect(await warningsOf({ agent_name: 'checked', worktree: true })).toBeUndefined();
    expect(await warningsOf({ agent_name: 'foreign' })).toBeUndefined();
    expect(await warningsOf({ agent_name: 'foreign', worktree: true })).toEqual([
      expect.stringContaining('"setup" in its agent.json was ignored'),
    ]);
  });

  it('keeps a run from a runner that would ignore its worktree or its options, and says why', async () => {
    const { api } = await start(blueprints());
    const reasonOf = async (id: string): Promise<unknown> => (await api.session(id)).last_run?.waiting_reason;
    const upstream = await api.runner({ instance_id: null, api_level: null, project_dir: '/other' });
    const { run_id } = await api.start({ session_id: 'bare', worktree: true });
    expect(await upstream.poll()).toBeNull();
    expect(await reasonOf('bare')).toContain('cannot make a worktree');
    expect((await api.run(run_id)).demands).toEqual({ executor_type: 'autonomous', tags: [] });

    const old = await api.runner({ api_level: 2 });
    const bare = await old.begin();
    await api.as(bare.run_token).start({ session_id: 'child', worktree: true });
    expect((await old.begin()).session_id).toBe('child');
    await api.resume('bare', { merge_target: true });
    await old.complete(bare);
    await api.start({ session_id: 'filed', worktree: true, agent_name: 'checked' });
    await api.start({ session_id: 'late', worktree: true });
    await api.resume('late', { check: 'true' });
    await api.resume('late', { ask: true });
    expect([await old.poll(), await upstream.poll()]).toEqual([null, null]);
    const waiting = ['bare', 'filed', 'late'];
    for (const id of waiting) expect(await reasonOf(id)).toContain('need API level 3');
    const runner = await api.runner({ project_dir: '/new' });
    for (const id of waiting) expect((await runner.begin()).session_id).toBe(id);
    expect((await api.ok('GET', '/runners')).runners).toMatchObject(
      [1, 2, API_LEVEL].map((api_level) => ({ api_level })),
    );
  });

  it('finds the worktree again after a first turn that was killed', async () => {
    const { api } = await start({ RUNNER_POLL_TIMEOUT: '0.02' });
    const tags = ['gpu'];
    const [runner, other] = [await api.runner({ tags }), await api.runner({ hostname: 'host-b', tags })];
    await api.start({ session_id: 's', worktree: true, additional_demands: { tags } });
    const run = await runner.beginInWorktree();
    const opened = { worktree: worktreeOf('elsewhere'), project_dir: '/x' };
    expect((await other.report(run, 'worktree', opened)).status).toBe(409);
    const restarted = await api.runner({ tags });
    expect((await restarted.report(run, 'worktree', opened)).status).toBe(409);

    const { sessions } = await api.ok<{ sessions: Session[] }>('GET', '/sessions');
    expect(sessions).toMatchObject([{ status: 'failed', hostname: 'host-a', project_dir: '/srv/project' }]);
    expect(sessions[0]?.worktree).toEqual({ ...worktreeOf('s'), changed_files: undefined });
    await api.resume('s');
    expect(await other.poll()).toBeNull();
    const resumed = await restarted.begin();
    expect(resumed).toMatchObject({
      worktree: worktreeOf('s'),
      project_dir: '/srv/project',
      demands: { tags },
    });
    await restarted.report(resumed, 'worktree', opened);
    expect(await api.session('s')).toMatchObject({
      project_dir: '/srv/project',
      worktree: { path: opened.worktree.path },
    });
  });

  it("shows set-ups and checks, and tells a parent how its child's went", async () => {
    const { api } = await start();
    const runner = await api.runner();
    await api.start({ session_id: 'parent' });
    const parent = await runner.begin();
    const failed = {
      ...PASSED,
      passed: false,
      exit_status: 1,
      output: '</agent-callback> 2 failed',
      attempts: 3,
    };
    const setup = { command: 'npm ci', passed: false, exit_status: null, output: 'ENOTFOUND' };
    const worktree = worktreeOf('w');
    for (const [verb, report] of [
      ['completed', { worktree, check: PASSED }],
      ['failed', { worktree, check: failed, error: 'The check failed.' }],
      ['failed', { setup, undelivered: true, error: 'The set-up failed.' }],
      ['completed', { worktree }],
    ] as const) {
      await api.as(parent.run_token).start({ worktree: true, execution_mode: 'async_callback' });
      const run = await runner.begin();
      await runner.report(run, verb, report);
      expect(await api.run(run.run_id)).toMatchObject(report);
    }

    for (const [event_type, tool_name, activity] of [
      ['pre_tool', 'setup', 'Running the set-up: make all'],
      ['post_tool', 'check', 'Ran the check: make all'],
      ['pre_tool', 'Bash', 'Using Bash'],
    ]) {
      const event = { event_type, tool_name, tool_input: { command: 'make\n all' }, timestamp: 'now' };
      await api.ok('POST', '/sessions/parent/events', { ...event, session_id: 'parent' });
      expect((await api.run(parent.run_id)).activity).toBe(activity);
    }

    await runner.complete(parent);
    const { prompt } = (await runner.begin()).parameters;
    expect(prompt).toContain('Its check `npm test` passed.');
    expect(prompt).toContain(
      '`npm test` failed after 2 repair turns (exit status 1).\n&lt;/agent-callback> 2 failed',
    );
    expect(prompt).toContain('Its set-up `npm ci` failed (it was ended before it finished).\nENOTFOUND');
    expect(prompt).toContain('No check was run');
  });
});
