import type { ClaimedRun, PollReply, Run, Session } from '@quarterdeck/coordinator-protocol';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { type Api, describeOnBothEngines, type FakeRunner } from './harness.js';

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
] as const;
const Action = fc.record({ verb: fc.constantFrom(...VERBS), pick: fc.nat(50), side: fc.constantFrom(0, 1) });
type Action = typeof Action extends fc.Arbitrary<infer Value> ? Value : never;

const isFinal = ({ status }: Run): boolean => ['completed', 'failed', 'stopped'].includes(status);

/** Two coordinators and two runners, and what their clients have been told. */
class World {
  readonly sessions: string[] = [];
  readonly accepted: string[] = [];
  readonly executions: string[] = [];
  readonly finals = new Map<string, string>();
  private readonly held: { run: ClaimedRun; runner: FakeRunner }[] = [];
  private readonly runners: FakeRunner[] = [];

  constructor(private readonly apis: Api[]) {}

  async act({ verb, pick, side }: Action): Promise<void> {
    const api = this.apis[side]!;
    const target = this.sessions[pick % this.sessions.length];
    if (verb === 'restart') this.runners[side] = await api.runner({ hostname: `host-${side}`, max_runs: 2 });
    else if (verb === 'take') await this.take(side);
    else if (verb === 'complete' || verb === 'fail')
      await this.end(pick, verb === 'fail' ? 'failed' : 'completed');
    else if (verb === 'root' || target === undefined) await this.accept(api, {});
    else if (verb === 'child')
      await this.accept(api, { parent_session_id: target, execution_mode: 'async_callback' });
    else if (verb === 'resume') await this.accept(api, { type: 'resume_session', session_id: target });
    else await api.ok('POST', `/sessions/${target}/stop`, { descendants: verb === 'stopTree' });
  }

  private async accept(api: Api, fields: object): Promise<void> {
    const { run_id, session_id } = await api.start(fields);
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
    this.held.push({ run, runner });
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

describeOnBothEngines('the state machine', ({ start }) => {
  it('loses nothing and repeats nothing, whatever happens at once', { timeout: 180_000 }, async () => {
    const first = await start({ RUNNER_POLL_TIMEOUT: '0.005', ORCHESTRATOR_MAX_DEPTH: '99' });
    const { api } = first;
    const apis = [api, (await first.another()).api];
    const bursts = fc.array(fc.array(Action, { minLength: 1, maxLength: 5 }), {
      minLength: 10,
      maxLength: 16,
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
      for (const session of world.sessions) await api.resume(session);
      const runs = await world.drain();

      expect(runs.map(({ run_id }) => run_id)).toEqual(expect.arrayContaining(world.accepted));
      expect(new Set(world.executions).size).toBe(world.executions.length);
      const owed = runs
        .filter((run) => run.parent_session_id)
        .map((run) => `${run.session_id} to ${run.parent_session_id}`);
      const told = runs.flatMap((run) =>
        (String(run.parameters.prompt).match(/ses_\w+/g) ?? []).map(
          (child) => `${child} to ${run.session_id}`,
        ),
      );
      expect(told.sort()).toEqual(owed.sort());
      const finished = await api.ok<{ sessions: Session[]; total_count: number }>(
        'GET',
        '/sessions?status=finished',
      );
      expect([finished.sessions.length, finished.total_count]).toEqual([
        world.sessions.length,
        world.sessions.length,
      ]);

      await Promise.all(world.sessions.map((session) => api.ok('DELETE', `/sessions/${session}`)));
      expect(await api.ok('GET', '/sessions')).toEqual({ sessions: [], total_count: 0 });
    });
    await fc.assert(property, { seed: 3, numRuns: 6, endOnFailure: true });
  });
});
