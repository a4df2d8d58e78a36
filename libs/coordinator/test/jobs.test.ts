import { ClaimedJob, Job } from '@quarterdeck/coordinator-protocol';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { type Api, describeOnBothEngines, type FakeRunner, refusal, worktreeOf } from './harness.js';
import { startWithClock } from './timed.js';

const QUICK_POLLS = { RUNNER_POLL_TIMEOUT: '0.02' };
const PARTIAL = { results: [{ session_id: 's', outcome: 'merged' }] };

const merge = (...session_ids: string[]): object => ({ kind: 'merge', session_ids });
const changes = (session_id: string): object => ({ kind: 'changes', session_id });
const because = (reason: string): object => ({ body: { error: { reason } } });
const abandoned = (words: string): object => ({
  status: 'failed',
  error: { code: 'unavailable', message: expect.stringMatching(`${words}.*safe, and merges nothing twice`) },
});

/** Leaves a finished session with a worktree on the runner's machine. */
async function work(api: Api, runner: FakeRunner, session_id: string, fields: object = {}): Promise<void> {
  await api.start({ session_id, worktree: true, ...fields });
  await runner.complete(await runner.beginInWorktree());
}

describeOnBothEngines('jobs', ({ start }) => {
  it('carries a job to a busy runner that waits at another coordinator, and its result back', async () => {
    const { api, another, coordinator } = await start();
    const runner = await (await another({ RUNNER_POLL_TIMEOUT: '600' })).api.runner({ max_runs: 1 });
    await work(api, runner, 's', { title: 'Fix it', reference: 'todo:5', check: 'npm test' });
    await api.start({ session_id: 'busy' });
    const busy = await runner.begin();
    await api.start({ session_id: 'queued', worktree: true });

    const beginning = runner.beginJob();
    const ending = api.tryJob(merge('s', 'busy', 's', 'queued'), 600);
    const job = ClaimedJob.parse(await beginning);
    expect(job).toMatchObject({
      request: { session_ids: ['s', 'busy', 'queued'], dry_run: false },
      sessions: [
        {
          session_id: 's',
          project_dir: '/srv/project',
          worktree: worktreeOf('s'),
          worktree_plan: { check: 'npm test' },
          is_busy: false,
          title: 'Fix it',
          reference: 'todo:5',
          task: 'Work',
        },
        { session_id: 'busy', is_busy: true },
        { session_id: 'queued', is_busy: true },
      ],
    });
    expect([job.caller, job.sessions[1]?.worktree, job.sessions[2]?.worktree]).toEqual(
      Array(3).fill(undefined),
    );
    await api.ok('DELETE', '/sessions/queued');
    await runner.complete(busy);
    expect(await coordinator.isIdle()).toBe(false);

    await runner.reportJob(job, 'running', { activity: 'Checking s', result: PARTIAL });
    const worktrees = [{ session_id: 's', worktree: worktreeOf('s', { merged_commit: 'beef' }) }];
    await runner.reportJob(job, 'running', { worktrees });
    expect(Job.parse(await api.job(job))).toMatchObject({
      status: 'running',
      activity: 'Checking s',
      result: PARTIAL,
    });
    expect((await api.session('s')).worktree?.merged_commit).toBe('beef');
    await runner.reportJob(job, 'completed');
    expect(await ending).toMatchObject({
      status: 201,
      body: {
        job: { status: 'completed', hostname: 'host-a', activity: null, result: PARTIAL, error: null },
      },
    });
    expect(await coordinator.isIdle()).toBe(true);
  });

  it("takes reports only from the job's runner, and only on the job's sessions", async () => {
    const { api } = await start();
    const [runner, other] = [await api.runner(), await api.runner({ hostname: 'host-b' })];
    await work(api, runner, 's');
    await work(api, runner, 'apart');
    await api.createJob({ kind: 'publish', session_id: 's' });
    const job = await runner.beginJob();
    expect(await other.reportJob(job, 'completed')).toMatchObject({ status: 409 });
    expect(await runner.reportJob(job, 'completed', { instance_id: 'earlier' })).toMatchObject({
      status: 409,
    });
    expect(await runner.reportJob({ job_id: 'job_none' }, 'running')).toMatchObject({ status: 404 });

    const error = { code: 'conflict', message: 'The remote has moved.', hint: 'Fetch.' };
    const worktrees = [{ session_id: 'apart', worktree: worktreeOf('apart', { removed: true }) }];
    await runner.reportJob(job, 'failed', { error, worktrees });
    expect((await runner.reportJob(job, 'failed', { result: PARTIAL })).status).toBe(200);
    for (const status of ['running', 'completed'])
      expect((await runner.reportJob(job, status)).status).toBe(409);
    expect(await api.job(job)).toMatchObject({ status: 'failed', error, result: null });
    expect((await api.session('apart')).worktree?.removed).toBe(false);

    const silent = await api.createJob(changes('s'));
    await runner.reportJob(silent, 'failed');
    expect((await api.job(silent)).error?.message).toContain('gave no reason');
  });

  it('joins a repeat of a change that is under way, also through two coordinators at once', async () => {
    const { api, another } = await start();
    const other = (await another()).api;
    const runner = await api.runner();
    await work(api, runner, 's');
    const jobs = await Promise.all([api, other, api, other].map((each) => each.createJob(merge('s'))));
    const idOf = async (request: object): Promise<string> => (await api.createJob(request)).job_id;
    const job = await runner.beginJob();
    expect(jobs.map(({ job_id }) => job_id)).toEqual(Array(4).fill(job.job_id));
    expect(await idOf({ ...merge('s', 's'), into: null })).toBe(job.job_id);
    expect(await idOf({ ...merge('s'), dry_run: true })).not.toBe(job.job_id);
    expect(await idOf(changes('s'))).not.toBe(await idOf(changes('s')));
    await runner.reportJob(job, 'completed');
    expect(await idOf(merge('s'))).not.toBe(job.job_id);
  });

  it("goes to the session's last runner, else to its machine, and else says what to do", async () => {
    const { api, coordinator } = await start(QUICK_POLLS);
    const leave = ({ id }: FakeRunner): Promise<unknown> => api.ok('DELETE', `/runners/${id}?self=true`);
    const [last, far] = [await api.runner(), await api.runner({ hostname: 'host-b' })];
    await work(api, last, 's');
    await work(api, far, 'far');
    const neighbour = await api.runner({ project_dir: '/other' });
    for (const runner of [last, neighbour]) {
      await api.createJob(changes('s'));
      expect(await far.poll()).toBeNull();
      await runner.reportJob(await runner.beginJob(), 'completed');
      await leave(runner);
    }
    expect(await api.tryJob(changes('s'))).toMatchObject(refusal('unavailable', 'online on host-a'));
    const old = await api.runner({ api_level: 2 });
    for (const request of [changes('s'), { kind: 'list', runner_id: old.id }])
      expect(await api.tryJob(request)).toMatchObject(refusal('not_configured', 'on host-a'));
    expect(await api.tryJob(merge('s', 'far'))).toMatchObject(
      refusal('invalid_input', 's on host-a; far on host-b'),
    );
    expect(await api.tryJob(merge('far', 'typo'))).toMatchObject(refusal('not_found', "'typo'"));
    expect(await api.tryJob({ kind: 'list', runner_id: neighbour.id })).toMatchObject(
      refusal('not_found', 'Runner'),
    );
    expect(await coordinator.isIdle()).toBe(true);
  });

  it('takes the one runner of a local coordinator, whatever its machine was called', async () => {
    const { api } = await start({}, { isLocal: true });
    const before = await api.runner({ hostname: 'at-home' });
    await work(api, before, 'a');
    await api.ok('DELETE', `/runners/${before.id}?self=true`);
    const runner = await api.runner({ hostname: 'at-work' });
    await work(api, runner, 'b');
    await api.createJob(merge('a', 'b'));
    const worktrees = [{ session_id: 'a', worktree: worktreeOf('a', { merged_commit: 'beef' }) }];
    await runner.reportJob(await runner.beginJob(), 'completed', { worktrees });
    expect((await api.session('a')).worktree?.merged_commit).toBe('beef');
  });

  it('sends a session without a worktree to any runner, but refuses to read or publish it', async () => {
    const { api } = await start();
    await api.start({ session_id: 'plain', additional_demands: { hostname: 'nowhere' } });
    await api.start({ session_id: 'early', worktree: true, additional_demands: { hostname: 'nowhere' } });
    expect(await api.tryJob(merge('plain'))).toMatchObject(refusal('unavailable', 'No runner is online'));
    const runner = await api.runner();
    for (const session_id of ['plain', 'early']) {
      for (const kind of ['inspect', 'changes', 'publish'])
        expect(await api.tryJob({ kind, session_id })).toMatchObject(because('no_worktree'));
      for (const request of [merge(session_id), { kind: 'discard', session_id }]) {
        await api.createJob(request);
        expect(await runner.beginJob()).toMatchObject({ request, sessions: [{ session_id }] });
      }
    }
  });

  it('lists and discards on a named runner, also for a deleted session', async () => {
    const { api } = await start();
    const [runner, far] = [await api.runner(), await api.runner({ hostname: 'host-b' })];
    await work(api, runner, 's');
    const claimed = async (by: FakeRunner, request: object): Promise<ClaimedJob> => {
      await api.createJob({ ...request, runner_id: by.id });
      return by.beginJob();
    };
    expect((await claimed(runner, { kind: 'list' })).sessions).toEqual([]);
    const discard = { kind: 'discard', session_id: 's' };
    const namesake = await claimed(far, discard);
    expect(namesake.sessions).toMatchObject([{ worktree: worktreeOf('s') }]);
    const worktrees = [{ session_id: 's', worktree: worktreeOf('s', { removed: true }) }];
    await far.reportJob(namesake, 'completed', { worktrees });
    expect((await api.session('s')).worktree?.removed).toBe(false);

    await api.ok('DELETE', '/sessions/s');
    expect(await api.tryJob(discard)).toMatchObject(refusal('not_found', "'s'"));
    const job = await claimed(runner, discard);
    expect(job.sessions).toEqual([{ session_id: 's' }]);
    expect((await runner.reportJob(job, 'completed', { worktrees })).status).toBe(200);
  });

  it('holds an agent to its descendants and to its own jobs', async () => {
    const { api } = await start();
    const runner = await api.runner();
    await work(api, runner, 'stranger');
    await api.start({ session_id: 'lead', worktree: true });
    const lead = api.as((await runner.beginInWorktree()).run_token);
    await work(lead, runner, 'child');

    for (const request of [changes('stranger'), merge('child', 'stranger')])
      expect(await lead.tryJob(request)).toMatchObject(refusal('not_found', "'stranger'"));
    for (const request of [
      merge('child', 'lead'),
      { kind: 'publish', session_id: 'lead' },
      { kind: 'discard', session_id: 'lead' },
    ])
      expect(await lead.tryJob(request)).toMatchObject(because('own_session'));
    for (const request of [{ kind: 'list' }, { kind: 'discard', session_id: 'child' }])
      expect(await lead.tryJob({ ...request, runner_id: runner.id })).toMatchObject(refusal('forbidden'));

    const persons = await api.createJob(merge('child'));
    await runner.beginJob();
    expect(await lead.call('GET', `/jobs/${persons.job_id}`)).toMatchObject(refusal('not_found'));
    for (const request of [merge('child'), changes('lead'), { kind: 'inspect', session_id: 'lead' }]) {
      const { job_id } = await lead.createJob(request);
      const caller = { session_id: 'lead', folder: '/home/worktrees/lead', permissions: { commands: [] } };
      expect(await runner.beginJob()).toMatchObject({ job_id, caller });
      expect(await lead.job({ job_id })).toEqual(await api.job({ job_id }));
      const own = { runner_id: runner.id, status: 'completed' };
      expect((await lead.call('POST', `/runner/jobs/${job_id}`, own)).status).toBe(403);
    }
  });

  it('fails a running job whose runner restarts or leaves, and keeps what it had settled', async () => {
    const { api } = await start();
    const runner = await api.runner({ instance_id: 'first' });
    await work(api, runner, 's');
    const job = await api.createJob(merge('s'));
    await runner.reportJob(await runner.beginJob(), 'running', { result: PARTIAL });
    const offered = await api.createJob(changes('s'));
    await runner.claimJob();
    await api.runner({ instance_id: 'first' });
    expect((await api.job(job)).status).toBe('running');

    const ending = api.job(job, 600);
    await api.runner({ instance_id: 'second' });
    expect(await ending).toMatchObject({ ...abandoned('started again'), result: PARTIAL });
    expect((await runner.reportJob(job, 'failed')).status).toBe(409);
    expect((await runner.poll())?.job?.job_id).toBe(offered.job_id);
    await api.ok('DELETE', `/runners/${runner.id}?self=true`);
    expect(await api.job(offered)).toMatchObject(abandoned('shut down. Nothing was done'));
  });

  it('offers a job again until it begins, and gives up on one that never does', async () => {
    const { api, pass } = await startWithClock(start, QUICK_POLLS);
    const runner = await api.runner();
    await work(api, runner, 's');
    const job = await api.createJob(merge('s'));
    await runner.claimJob();
    expect(await runner.poll()).toBeNull();
    await pass(4);
    expect((await runner.poll())?.job?.job_id).toBe(job.job_id);
    await pass(37);
    expect(await api.job(job)).toMatchObject(abandoned('within 40 s. Nothing was done'));
    expect((await runner.reportJob(job, 'running')).status).toBe(409);
    await pass(20);
    expect(await api.tryJob(merge('s'))).toMatchObject(because('runner_away'));
  });

  it('fails a job that its runner no longer lists, or dies with, but not one that has just begun', async () => {
    const { api, pass } = await startWithClock(start);
    const runner = await api.runner();
    await work(api, runner, 's');
    const begin = async (): Promise<ClaimedJob> => (await api.createJob(changes('s'))) && runner.beginJob();
    const [lost, listed] = [await begin(), await begin()];
    await pass(21);
    const fresh = await begin();
    await api.ok('POST', '/runner/heartbeat', { runner_id: runner.id });
    expect((await api.job(lost)).status).toBe('running');
    await api.ok('POST', '/runner/heartbeat', { runner_id: runner.id, job_ids: [listed.job_id] });
    expect(await api.job(lost)).toMatchObject(abandoned('lost track'));
    await pass(90);
    expect([await api.job(listed), await api.job(fresh)]).toMatchObject(Array(2).fill({ status: 'running' }));
    await pass(20);
    expect(await api.job(listed)).toMatchObject(abandoned('died'));
  });

  it('follows its model through any order of repeats, reports and restarts', async () => {
    const { api, coordinator } = await start();
    let runner = await api.runner();
    await work(api, runner, 's');
    const step = fc.constantFrom('ask', 'ask', 'running', 'completed', 'failed', 'restart', 'leave');
    const play = async (steps: string[]): Promise<void> => {
      let job = await api.createJob(merge('s'));
      let [status, isReported] = ['pending', false];
      for (const next of [...steps, 'leave']) {
        const isOpen = status === 'pending' || status === 'running';
        if (next === 'ask') {
          const asked = await api.createJob(merge('s'));
          expect(asked.job_id === job.job_id).toBe(isOpen);
          if (!isOpen) [job, status, isReported] = [asked, 'pending', false];
        } else if (next === 'restart' || next === 'leave') {
          if (next === 'leave') await api.ok('DELETE', `/runners/${runner.id}?self=true`);
          runner = await api.runner();
          if (status === 'running' || (isOpen && next === 'leave')) status = 'failed';
        } else {
          const isTaken = isOpen || (isReported && next === status);
          expect((await runner.reportJob(job, next)).status).toBe(isTaken ? 200 : 409);
          if (isOpen) [status, isReported] = [next, next !== 'running'];
        }
        expect((await api.job(job)).status).toBe(status);
      }
      expect(await coordinator.isIdle()).toBe(true);
    };
    await fc.assert(fc.asyncProperty(fc.array(step, { minLength: 4 }), play), { seed: 1, numRuns: 6 });
  });

  it('forgets a read after minutes and a merge after a day', async () => {
    const { api, sleep } = await startWithClock(start);
    const runner = await api.runner();
    await work(api, runner, 's');
    const jobs = [await api.createJob(changes('s')), await api.createJob(merge('s'))];
    for (const job of jobs) await runner.reportJob(job, 'completed');
    const statusesAfter = async (minutes: number): Promise<number[]> => {
      await sleep(minutes * 60);
      return Promise.all(jobs.map(async ({ job_id }) => (await api.call('GET', `/jobs/${job_id}`)).status));
    };
    expect(await statusesAfter(9)).toEqual([200, 200]);
    expect(await statusesAfter(2)).toEqual([404, 200]);
    expect(await statusesAfter(24 * 60)).toEqual([404, 404]);
  });
});
