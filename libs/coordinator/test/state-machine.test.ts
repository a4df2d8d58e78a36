import type { AgentRequest, ClaimedRun, PollReply, Run, Session } from '@quarterdeck/coordinator-protocol';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { type Api, describeOnBothEngines, type FakeRunner, refusal } from './harness.js';

const VERBS = [
  'root',
  'child',
  'child',
  'resume',
  'take',
  'take',
  'take',
  'complete',
  'complete',
  'fail',
  'stop',
  'stopTree',
  'restart',
  'interrupt',
  'interrupt',
  'take',
  'take',
  'ask',
  'answer',
  'answer',
  'spend',
  'spend',
  'confirmStop',
] as const;
const Action = fc.record({ verb: fc.constantFrom(...VERBS), pick: fc.nat(50), side: fc.constantFrom(0, 1) });
type Action = typeof Action extends fc.Arbitrary<infer Value> ? Value : never;

const isFinal = ({ status }: Run): boolean => ['completed', 'failed', 'stopped'].includes(status);

const LIMIT = 100;
const tokensOf = (usage: Run['usage']): number => (usage?.input_tokens ?? 0) + (usage?.output_tokens ?? 0);

/** Two coordinators and two runners, and what their clients have been told. */
class World {
  readonly sessions: string[] = [];
  readonly accepted: string[] = [];
  readonly executions: string[] = [];
  readonly finals = new Map<string, string>();
  readonly requests: AgentRequest[] = [];
  /** The answers that were accepted, by request. */
  readonly answers = new Map<string, string>();
  /** The prompts that went along with a later run. */
  readonly carried: unknown[] = [];
  tokensSpent = 0;
  private messages = 0;
  private readonly held: { run: ClaimedRun; runner: FakeRunner; tokens: number }[] = [];
  private readonly runners: FakeRunner[] = [];

  constructor(private readonly apis: Api[]) {}

  async act({ verb, pick, side }: Action): Promise<void> {
    const api = this.apis[side]!;
    const target = this.sessions[pick % this.sessions.length];
    if (verb === 'restart') this.runners[side] = await api.runner({ hostname: `host-${side}`, max_runs: 2 });
    else if (verb === 'take') await this.take(side);
    else if (verb === 'complete' || verb === 'fail')
      await this.end(pick, verb === 'fail' ? 'failed' : 'completed');
    else if (verb === 'confirmStop') await this.end(pick, 'stopped');
    else if (verb === 'ask') await this.ask(pick);
    else if (verb === 'answer') await this.answer(api, pick);
    else if (verb === 'spend') await this.spend(pick);
    else if (verb === 'root' || target === undefined) await this.accept(api, { max_tokens: LIMIT });
    else if (verb === 'interrupt')
      await this.accept(api, { type: 'resume_session', session_id: target, if_busy: 'interrupt' });
    else if (verb === 'child')
      await this.accept(api, { parent_session_id: target, execution_mode: 'async_callback' });
    else if (verb === 'resume') await this.accept(api, { type: 'resume_session', session_id: target });
    else await api.ok('POST', `/sessions/${target}/stop`, { descendants: verb === 'stopTree' });
  }

  private async accept(api: Api, fields: object): Promise<void> {
    const reply = await api.tryStart({
      ...fields,
      ask: true,
      parameters: { prompt: `Message ${this.messages++}` },
    });
    if (reply.status !== 201) return expect(reply).toMatchObject(refusal('limit_exceeded', 'max_tokens'));
    const { run_id, session_id } = reply.body;
    this.accepted.push(run_id);
    if (!this.sessions.includes(session_id)) this.sessions.push(session_id);
  }

  private async take(side: number): Promise<void> {
    const runner = this.runners[side]!;
    const { run } =
      (await this.apis[side]!.call<PollReply | null>('GET', `/runner/runs?runner_id=${runner.id}`)).body ??
      {};
    if (!run || (await runner.report(run, 'started', { run_token: run.run_token })).status !== 200) return;
    this.executions.push(run.run_id);
    this.carried.push(...(run.undelivered_parameters ?? []).map(({ prompt }) => prompt));
    this.held.push({ run, runner, tokens: 0 });
  }

  private async ask(pick: number): Promise<void> {
    const held = this.held[pick % this.held.length];
    const reply = await held?.runner.tryAsk(held.run, { subject: `subject ${pick % 2}` });
    if (reply?.status === 200) this.requests.push((reply.body as { request: AgentRequest }).request);
    else expect(reply?.status ?? 409).toBe(409);
  }

  /** An agent asks, and two people answer at once. */
  private async answer(api: Api, pick: number): Promise<void> {
    await this.ask(pick);
    const request = this.requests.at(-1);
    if (!request) return;
    const answer = async (through: Api, allow: boolean): Promise<void> => {
      const { status } = await through.answer(request, { allow, remember: pick % 3 === 0 });
      if (status !== 200) return expect(status).toBe(409);
      expect(this.answers.has(request.request_id)).toBe(false);
      this.answers.set(request.request_id, allow ? 'allowed' : 'denied');
    };
    await Promise.all([answer(api, true), answer(this.apis[0]!, false)]);
  }

  /** The run is taken out meanwhile, since one runner sends its totals in order. */
  private async spend(pick: number): Promise<void> {
    const [held] = this.held.splice(pick % (this.held.length || 1), 1);
    if (!held) return;
    const usage = { input_tokens: held.tokens + 60, output_tokens: 0 };
    if ((await held.runner.report(held.run, 'progress', { usage })).status === 200) {
      held.tokens += 60;
      this.tokensSpent += 60;
    }
    this.held.push(held);
  }

  private async end(pick: number, verb: string): Promise<void> {
    const [held] = this.held.splice(pick % (this.held.length || 1), 1);
    if (!held) return;
    const { status } = await held.runner.report(held.run, verb, {
      error: verb === 'failed' ? 'Broke' : null,
    });
    expect([200, 409]).toContain(status);
    if (status === 200) this.finals.set(held.run.run_id, verb);
  }

  /** What must hold between any two steps. */
  async check(): Promise<Run[]> {
    const runs = await this.apis[0]!.runs();
    const active = runs.filter((run) => run.status !== 'pending' && !isFinal(run));
    expect(new Set(active.map(({ session_id }) => session_id)).size).toBe(active.length);
    for (const run of runs) {
      expect(run.status).toBe(this.finals.get(run.run_id) ?? run.status);
      if (isFinal(run)) this.finals.set(run.run_id, run.status);
    }
    const { sessions } = await this.apis[1]!.ok<{ sessions: Session[] }>('GET', '/sessions');
    const working = runs.filter(({ status }) => status === 'running').map(({ run_id }) => run_id);
    for (const { run_id } of sessions.flatMap(({ requests }) => requests ?? []))
      expect(working).toContain(run_id);
    const roots = sessions.filter(({ depth }) => depth === 0);
    expect(roots.reduce((sum, { tree_usage }) => sum + tokensOf(tree_usage), 0)).toBe(this.tokensSpent);
    const isSpent = (id: string | null): boolean => {
      const session = sessions.find(({ session_id }) => session_id === id);
      if (!session) return false;
      return (
        tokensOf(session.tree_usage) >= (session.max_tokens ?? Infinity) || isSpent(session.parent_session_id)
      );
    };
    for (const run of runs) if (isSpent(run.session_id) && !isFinal(run)) expect(run.status).toBe('stopping');
    return runs;
  }

  async drain(): Promise<Run[]> {
    for (;;) {
      while (this.held.length > 0) await this.end(0, 'completed');
      const runs = await this.check();
      if (runs.every(isFinal)) return runs;
      // A poll that was cut short by a restart may have left a claim behind.
      if (runs.some(({ status }) => status === 'claimed')) {
        await Promise.all([0, 1].map((side) => this.act({ verb: 'restart', pick: 0, side: side as 0 | 1 })));
      }
      await Promise.all([0, 1, 0, 1].map((side) => this.take(side)));
    }
  }
}

describeOnBothEngines('the state machine', ({ start, kind }) => {
  it('loses nothing and repeats nothing, whatever happens at once', { timeout: 180_000 }, async () => {
    const first = await start({ RUNNER_POLL_TIMEOUT: '0.005', ORCHESTRATOR_MAX_DEPTH: '99' });
    const { api } = first;
    const apis = [api, (await first.another()).api];
    const bursts = fc.array(fc.array(Action, { minLength: 1, maxLength: 5 }), {
      minLength: 16,
      maxLength: 24,
    });

    const property = fc.asyncProperty(bursts, async (script) => {
      const world = new World(apis);
      for (const side of [0, 1] as const) await world.act({ verb: 'restart', pick: 0, side });
      for (const burst of script) {
        await Promise.all(burst.map((action) => world.act(action)));
        await world.check();
      }
      await world.drain();
      // A turn that completes releases what was held for a failed or stopped parent.
      for (const session of world.sessions) await api.resume(session, { max_tokens: 1_000_000 });
      const runs = await world.drain();

      expect(runs.map(({ run_id }) => run_id)).toEqual(expect.arrayContaining(world.accepted));
      expect(new Set(world.executions).size).toBe(world.executions.length);
      for (const request of world.requests) {
        const { status } = await api.request(request);
        expect(status).not.toBe('open');
        expect(status).toBe(world.answers.get(request.request_id) ?? status);
      }
      for (const run of runs.filter(({ error }) => error?.includes('interrupted before it began')))
        expect(world.carried).toContain(run.parameters.prompt);
      // An interrupted child's callback comes with the run that took over, so each is still told once.
      const owed = runs
        .filter((run) => run.parent_session_id)
        .map((run) => `${run.session_id} to ${run.parent_session_id}`);
      const told = runs.flatMap((run) =>
        (String(run.parameters.prompt).match(/(?<=session="|### Child: )ses_\w+/g) ?? []).map(
          (child) => `${child} to ${run.session_id}`,
        ),
      );
      expect(told.sort()).toEqual(owed.sort());
      const finished = await api.ok<{ sessions: Session[]; total_count: number }>(
        'GET',
        '/sessions?status=finished',
      );
      expect(finished.sessions.flatMap(({ awaited_session_ids }) => awaited_session_ids)).toEqual([]);
      expect([finished.sessions.length, finished.total_count]).toEqual([
        world.sessions.length,
        world.sessions.length,
      ]);

      await Promise.all(world.sessions.map((session) => api.ok('DELETE', `/sessions/${session}`)));
      expect(await api.ok('GET', '/sessions')).toEqual({ sessions: [], total_count: 0 });
    });
    // Only on PostgreSQL do the coordinators write at the same time.
    await fc.assert(property, { seed: 3, numRuns: kind === 'postgres' ? 3 : 2, endOnFailure: true });
  });
});
