import { API_LEVEL_HEADER, type ClaimedRun } from '@quarterdeck/coordinator-protocol';
import { expect, it } from 'vitest';
import { describeOnBothEngines, refusal } from './harness.js';

const say = (prompt: string, fields: object = {}): object => ({ parameters: { prompt }, ...fields });
const INTERRUPT = { if_busy: 'interrupt' };
const CALL_BACK = { parent_session_id: 'parent', execution_mode: 'async_callback' };
const BINDING = { executor_session_id: 'conversation', hostname: 'host-a', executor_profile: 'default' };

const messagesOf = (run: ClaimedRun): unknown[] =>
  [...(run.undelivered_parameters ?? []), run.parameters].map(({ prompt }) => prompt);

describeOnBothEngines('steering', ({ start }) => {
  it('keeps a run from a runner that would ignore its options, and says why', async () => {
    const { api } = await start({ RUNNER_POLL_TIMEOUT: '0.01' });
    expect((await api.call('GET', '/health')).headers.get(API_LEVEL_HEADER)).toBe('5');
    const old = await api.runner({ api_level: undefined });
    await api.start({ session_id: 'parent', title: 'Needs no level' });
    await old.complete(await old.begin());
    const waiting = [await api.start({ parent_session_id: 'parent' })];
    // The limit comes after the child was accepted.
    waiting.push(
      await api.resume('parent', { max_tokens: 5 }),
      await api.start({ parent_session_id: 'parent' }),
    );
    for (const option of [{ ask: true }, { model: 'm' }, { effort: 'e' }, { max_cost_usd: 1 }])
      waiting.push(await api.start(option));
    expect(await old.poll()).toBeNull();
    for (const { run_id } of waiting) {
      const run = await api.run(run_id);
      expect(run.waiting_reason).toContain(`${old.id}: is too old`);
      expect(run.demands).not.toHaveProperty('api_level');
    }
    const current = await api.runner({ hostname: 'host-b' });
    for (const { run_id } of waiting) expect((await current.claim()).run_id).toBe(run_id);
  });

  it("keeps a session's options for later turns, but not a model that never reached the agent", async () => {
    const { api } = await start();
    const runner = await api.runner();
    const options = {
      title: 'Fix',
      reference: 'todo:5',
      model: 'small',
      effort: 'low',
      ask: true,
      max_tokens: 9,
    };
    await api.start({ session_id: 'parent', ...options });
    await runner.complete(await runner.begin());
    expect(await api.session('parent')).toMatchObject({ ...options, max_cost_usd: null });

    await api.resume('parent', { model: 'typo', effort: 'high', title: 'Fix it' });
    await api.resume('parent');
    const refused = await runner.begin();
    expect([refused.model, (await api.session('parent')).model]).toEqual(['typo', 'typo']);
    await runner.report(refused, 'failed', { error: 'No such model', undelivered: true });
    const queued = await runner.begin();
    expect(queued).toMatchObject({ model: 'small', effort: 'low' });
    await runner.complete(queued);

    await api.resume('parent', { model: 'large' });
    await runner.complete(await runner.begin());
    await api.start(CALL_BACK);
    const child = await runner.begin();
    expect([child.model ?? null, child.ask]).toEqual([null, false]);
    await runner.complete(child);
    expect(await runner.begin()).toMatchObject({
      model: 'large',
      effort: 'low',
      ask: true,
      limits: { max_tokens: 9 },
    });
    await api.resume('parent', { ask: false });
    expect(await api.session('parent')).toMatchObject({
      ...options,
      title: 'Fix it',
      model: 'large',
      ask: false,
    });
  });

  it('compares the options of a repeated request, and refuses those that a script cannot have', async () => {
    const { api } = await start();
    await api.start({ idempotency_key: 'k' });
    expect((await api.start({ idempotency_key: 'k', ask: false, title: null })).replayed).toBe(true);
    const agentOptions = [{ model: 'm' }, { effort: 'e' }, { ask: true }];
    const others = [{ title: 't' }, { reference: 'r' }, { max_cost_usd: 1 }, { max_tokens: 1 }];
    for (const option of [...agentOptions, ...others])
      expect(await api.tryStart({ idempotency_key: 'k', ...option })).toMatchObject(refusal('conflict'));
    const script = { agent_name: 'project-summary', parameters: {} };
    for (const option of agentOptions)
      expect(await api.tryStart({ ...script, ...option })).toMatchObject(
        refusal('invalid_input', 'runs a script'),
      );
    expect((await api.tryStart(Object.assign({ ask: false }, script, ...others))).status).toBe(201);
  });

  it('accepts one of several resumes that refuse a busy session', async () => {
    const { api } = await start();
    await api.start({ session_id: 's' });
    await api.ok('POST', '/sessions/s/stop');
    const replies = await Promise.all(
      ['a', 'b', 'c'].map((title) =>
        api.tryStart({ type: 'resume_session', session_id: 's', if_busy: 'refuse', title }),
      ),
    );
    expect(replies.filter(({ status }) => status !== 201)).toMatchObject(
      Array(2).fill(refusal('conflict', 'still at work')),
    );
    expect((await api.session('s')).title).toBe('abc'[replies.findIndex(({ status }) => status === 201)]);
  });

  it('interrupts the active run, runs the new message next, and loses no other', async () => {
    const { api } = await start();
    const runner = await api.runner();
    await api.start({ session_id: 's' });
    const first = await runner.begin();
    await api.ok('POST', '/sessions/s/bind', BINDING);
    await api.start({ session_id: 'child', parent_session_id: 's' });
    await runner.begin();
    expect((await api.resume('s', say('queued'))).busy_run_id).toBe(first.run_id);
    await api.resume('s', say('stop that', { ...INTERRUPT, model: 'large' }));
    const again = say('and this', { ...INTERRUPT, idempotency_key: 'k' });
    const urgent = await api.resume('s', again);
    expect(await api.resume('s', again)).toMatchObject({
      ...urgent,
      busy_run_id: first.run_id,
      replayed: true,
    });
    expect(await runner.poll()).toEqual({ stop_sessions: ['s'] });
    await runner.report(first, 'stopped', { result: { result_text: 'So far' } });
    expect(await api.run(first.run_id)).toMatchObject({
      status: 'stopped',
      result: { result_text: 'So far' },
      error: expect.stringContaining('interrupted by a new message'),
    });

    const second = await runner.begin();
    expect([second.run_id, second.model, messagesOf(second)]).toEqual([
      urgent.run_id,
      'large',
      ['stop that', 'and this'],
    ]);
    await runner.complete(second);
    // The queued message has moved up, but no runner has it yet.
    await api.resume('s', say('once more', INTERRUPT));
    expect(messagesOf(await runner.begin())).toEqual(['queued', 'once more']);
    expect((await api.session('child')).status).toBe('running');
  });

  it('sends a task that was interrupted before it began, without the messages queued behind it', async () => {
    const { api } = await start();
    await api.start(say('task', { session_id: 's' }));
    await api.resume('s', say('queued'));
    await api.resume('s', say('correction', INTERRUPT));
    expect(messagesOf(await (await api.runner()).begin())).toEqual(['task', 'correction']);
  });

  it.each([
    ['a person', {}, 1],
    ['its parent, for a callback', CALL_BACK, 1],
    ['its parent, who waits for the answer', { parent_session_id: 'parent' }, 0],
  ])(
    'calls a parent back only with the end of a child that is interrupted by %s',
    async (_, by, callbacks) => {
      const { api } = await start();
      const runner = await api.runner();
      await api.start({ session_id: 'parent' });
      await runner.complete(await runner.begin());
      await api.start({ session_id: 'child', ...CALL_BACK });
      const child = await runner.begin();
      await api.resume('child', { ...INTERRUPT, ...by });
      await runner.report(child, 'stopped');
      expect(await api.session('parent')).toMatchObject({
        status: 'finished',
        awaited_session_ids: Array(callbacks).fill('child'),
      });
      await runner.complete(await runner.begin(), 'The true end');
      expect((await api.runs('parent')).slice(1).map(({ parameters }) => parameters.prompt)).toEqual(
        Array(callbacks).fill(expect.stringMatching(/status="completed">[^<]*The true end/)),
      );
    },
  );

  it('waits through callbacks until the last turn, or until none can come', async () => {
    const { api, another } = await start();
    const other = (await another()).api;
    const runner = await api.runner();
    await api.start({ session_id: 'parent' });
    const parent = await runner.begin();
    for (const session_id of ['a', 'b']) await api.start({ session_id, ...CALL_BACK });
    const [a, b] = [await runner.begin(), await runner.begin()];
    await api.start({ parent_session_id: 'parent' });
    await runner.begin();
    const waiting = other.wait(['parent'], { through_callbacks: true });
    await runner.complete(a);
    expect((await api.session('parent')).awaited_session_ids).toEqual(['a', 'b']);
    await runner.complete(parent);
    await runner.complete(await runner.begin());
    expect(await api.wait(['parent'])).toMatchObject([{ status: 'finished', awaited_session_ids: ['b'] }]);
    await runner.complete(b);
    const last = await runner.begin();
    await runner.complete(last);
    expect(await waiting).toMatchObject([{ last_run: { run_id: last.run_id }, awaited_session_ids: [] }]);

    await api.start(CALL_BACK);
    await runner.begin();
    const untilStop = other.wait(['parent'], { through_callbacks: true });
    await api.ok('POST', '/sessions/parent/stop', { descendants: true });
    expect(await untilStop).toMatchObject([{ status: 'finished', awaited_session_ids: [] }]);
  });
});
