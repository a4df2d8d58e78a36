import fs from 'node:fs';
import path from 'node:path';
import { untilAborted } from '@quarterdeck/base';
import { fixedToken } from '@quarterdeck/coordinator-client';
import { freePort, isAlive, temporaryFolder } from '@quarterdeck/testing';
import { http, HttpResponse, type RequestHandler } from 'msw';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import type { Executor, FacadeOptions, RunnerOptions, TurnOutcome } from '../src/index.js';
import { stubCoordinator } from './stub-coordinator.js';
import { FACADE_URL, folderWith, repositoryWith, runnerOn } from './support.js';

const answer = (text: string): TurnOutcome => ({ result: { result_text: text, result_data: null } });
const instant: Executor = () => Promise.resolve(answer('done'));
const patient: Executor = ({ signal }) => untilAborted(signal).then(() => answer('so far'));
const using = (autonomous: Executor): Partial<RunnerOptions> => ({ executors: { autonomous } });
const status = (code: number): Response => HttpResponse.json({ detail: 'No.' }, { status: code });

/** Fails the first requests, and leaves the rest to the stub. */
function failing(route: string, times: number, reply: () => Response): RequestHandler {
  return http.all(route, () => (times-- > 0 ? reply() : undefined));
}

describe('starting', () => {
  test('registers, then starts the facade, then polls; and closes the facade before it signs off', async () => {
    const coordinator = await stubCoordinator();
    const seen: string[][] = [];
    const note = (): void => void seen.push([...coordinator.requests]);
    const runner = await runnerOn(coordinator.url, {
      startFacade() {
        note();
        return Promise.resolve({ url: FACADE_URL, close: () => Promise.resolve(note()) });
      },
    });
    await expect.poll(() => coordinator.requests.length).toBe(2);
    await runner.close();
    const [register, poll] = [
      'POST /runner/register',
      expect.stringContaining('GET /runner/runs?runner_id=lnch_1') as unknown,
    ];
    expect(seen).toEqual([[register], [register, poll]]);
    expect(coordinator.requests.at(-1)).toBe('DELETE /runners/lnch_1?self=true');
    expect(coordinator.bodies('register')).toMatchObject([{ executor_types: ['procedural'], max_runs: 4 }]);
  });

  test('a refused token starts no facade', async () => {
    const coordinator = await stubCoordinator();
    coordinator.use(http.post('*', () => status(403)));
    const startFacade = vi.fn();
    const starting = runnerOn(coordinator.url, { credentials: fixedToken('wrong'), startFacade });
    await expect(starting).rejects.toMatchObject({ code: 'authentication' });
    expect(startFacade).not.toHaveBeenCalled();
  });

  test('signs off if the facade does not start', async () => {
    const coordinator = await stubCoordinator();
    const startFacade = (): Promise<never> => Promise.reject(new Error('no port'));
    await expect(runnerOn(coordinator.url, { startFacade })).rejects.toThrow('no port');
    expect(coordinator.requests.at(-1)).toMatch(/^DELETE/);
  });

  test.each([
    ['here', ['/runners/lnch_0']],
    ['elsewhere', []],
  ])(
    'signs off a predecessor with another id only if it ran on this machine (%s)',
    async (hostname, paths) => {
      const coordinator = await stubCoordinator();
      const home = folderWith({ 'runners/1/runner.json': JSON.stringify({ runner_id: 'lnch_0', hostname }) });
      await runnerOn(coordinator.url, {}, { QUARTERDECK_HOME: home, RUNNER_HOSTNAME: 'here' });
      expect(coordinator.posts.slice(1).map((post) => post.path)).toEqual(paths);
    },
  );

  test.each([
    [409, 1],
    [403, 2],
  ])("after a %i a predecessor's report is offered %i time(s) in two starts", async (code, times) => {
    const coordinator = await stubCoordinator();
    coordinator.use(http.post('*/completed', () => status(code)));
    const report = JSON.stringify({ path: '/runner/runs/r/completed', json: {} });
    const env = { QUARTERDECK_HOME: folderWith({ 'runners/1/report-r.json': report }) };
    await (await runnerOn(coordinator.url, {}, env)).close();
    await runnerOn(coordinator.url, {}, env);
    expect(coordinator.requests.filter((line) => line.endsWith('/completed'))).toHaveLength(times);
  });

  test('a step of the clock does not end the wait for a coordinator', async () => {
    const coordinator = await stubCoordinator();
    onTestFinished(() => void vi.useRealTimers());
    coordinator.use(failing('*/register', 5, () => (vi.setSystemTime(Date.now() + 7_200_000), status(500))));
    expect((await runnerOn(coordinator.url)).runnerId).toBe('lnch_1');
  });

  test('waits for a coordinator, but not for ever', async () => {
    const coordinator = await stubCoordinator();
    coordinator.use(failing('*/register', 2, () => status(500)));
    expect((await runnerOn(coordinator.url)).runnerId).toBe('lnch_1');
    const closed = `http://127.0.0.1:${await freePort()}`;
    await expect(runnerOn(closed, {}, { RUNNER_CONNECT_SECONDS: '0' })).rejects.toMatchObject({
      code: 'unavailable',
    });
    await expect(runnerOn(`localhost:1, ${closed}`)).rejects.toMatchObject({ code: 'not_configured' });
  });
});

describe('a run', () => {
  test('costs two requests besides the poll', async () => {
    const coordinator = await stubCoordinator();
    await runnerOn(coordinator.url, using(instant));
    expect((await coordinator.reportOf(coordinator.offer())).body).toMatchObject(answer('done'));
    expect(coordinator.posts.map(({ route }) => route)).toEqual(['register', 'started', 'completed']);
  });

  test('sends another coordinator its result as an event', async () => {
    const coordinator = await stubCoordinator({ isOurs: false });
    await runnerOn(coordinator.url, using(instant));
    await coordinator.reportOf(coordinator.offer());
    expect(coordinator.posts.at(-2)?.body).toMatchObject({ event_type: 'result', result_text: 'done' });
  });

  test('keeps its blueprint and its conversation when another coordinator resumes it with neither', async () => {
    const coordinator = await stubCoordinator({ isOurs: false });
    coordinator.use(
      http.get('*/sessions/:id', () => HttpResponse.json({ session: { executor_session_id: 'talk-1' } })),
    );
    const executor = vi.fn(instant);
    await runnerOn(coordinator.url, using(executor));
    const first = coordinator.offer({ resolved_agent_blueprint: { name: 'lead', system_prompt: 'Lead.' } });
    await coordinator.reportOf(first);
    await coordinator.reportOf(coordinator.offer({ type: 'resume_session', session_id: first.session_id }));
    expect(executor.mock.calls[1]?.[0]).toMatchObject({
      run: { executor_session_id: 'talk-1' },
      blueprint: { system_prompt: 'Lead.' },
    });
  });

  test('knows the worktree of an ancestor that is at work here', async () => {
    const coordinator = await stubCoordinator();
    const turns = [];
    await runnerOn(
      coordinator.url,
      using((turn) => (turns.push(turn) === 1 ? patient : instant)(turn)),
    );
    const { session_id } = coordinator.offer({
      wants_worktree: true,
      project_dir: repositoryWith({ a: '' }),
    });
    await expect.poll(() => turns.length).toBe(1);
    const ancestors = [{ session_id, permissions: {}, folder: null, servers: [] }];
    await coordinator.reportOf(coordinator.offer({ ancestors }));
    expect(turns[1].run.ancestors[0].folder).toBe(turns[0].cwd);
  });

  test('is not executed when `started` is refused', async () => {
    const coordinator = await stubCoordinator();
    coordinator.use(failing('*/started', 1, () => status(409)));
    const executor = vi.fn(instant);
    const runner = await runnerOn(coordinator.url, using(executor));
    const run = coordinator.offer();
    await expect.poll(() => runner.log.join()).toContain('was not started');
    expect(executor).not.toHaveBeenCalled();
    await coordinator.reportOf(coordinator.offer(run));
    expect(executor).toHaveBeenCalledOnce();
  });

  test('is executed once when it is handed over twice', async () => {
    const coordinator = await stubCoordinator();
    coordinator.use(failing('*/started', 2, () => HttpResponse.error()));
    const executor = vi.fn(instant);
    const runner = await runnerOn(coordinator.url, using(executor));
    await coordinator.reportOf(coordinator.offer(coordinator.offer()));
    await expect.poll(() => runner.activeRuns()).toBe(0);
    expect(executor).toHaveBeenCalledOnce();
  });

  test('has a token that the facade knows only meanwhile, and that no report holds', async () => {
    const coordinator = await stubCoordinator();
    let facade: FacadeOptions | undefined;
    const key = 'a-key-of-the-agent-itself';
    await runnerOn(
      coordinator.url,
      {
        startFacade(options) {
          facade = options;
          return Promise.resolve({ url: FACADE_URL, close: () => Promise.resolve() });
        },
        ...using(({ emit }) => {
          emit({ event_type: 'post_tool', tool_output: 'qdr_token' });
          return Promise.resolve(
            answer(
              `qdr_token ${key} ${facade?.agentOfToken('qdr_token')?.run.sessionId} ${facade?.agentOfToken('qdr_x')}`,
            ),
          );
        }),
      },
      { ANTHROPIC_API_KEY: key },
    );
    const run = coordinator.offer({ run_token: 'qdr_token' });
    expect((await coordinator.reportOf(run)).body).toMatchObject(
      answer(`[redacted] [redacted] ${run.session_id} undefined`),
    );
    expect(coordinator.bodies('events')).toMatchObject([{ tool_output: '[redacted]' }]);
    expect(facade?.agentOfToken('qdr_token')).toBeUndefined();
  });

  test.each([
    [{ project_dir: '/absent' }, 'The project folder /absent is no folder'],
    [{ project_dir: process.execPath }, 'is no folder'],
    [{}, 'This runner has no agent'],
  ])('fails with the cause for %j', async (fields, error) => {
    const coordinator = await stubCoordinator();
    await runnerOn(coordinator.url);
    expect((await coordinator.reportOf(coordinator.offer(fields))).body.error).toContain(error);
  });

  test('with a huge answer stays under the limit of a request, and says what was cut', async () => {
    const coordinator = await stubCoordinator();
    const text = '\u00e9'.repeat(2_000_000);
    await runnerOn(
      coordinator.url,
      using(() => Promise.resolve({ result: { result_text: text, result_data: { text } } })),
    );
    const sent = JSON.stringify((await coordinator.reportOf(coordinator.offer())).body);
    expect(Buffer.byteLength(sent)).toBeLessThan(4_000_000);
    expect(sent.slice(-200)).toMatch(/cut from 2000000 characters.*result_data was too large/);
  });

  test.each([400, 413, 415, 422])('fails with the cause if its report is refused with %i', async (code) => {
    const coordinator = await stubCoordinator();
    coordinator.use(http.post('*/completed', () => status(code)));
    await runnerOn(coordinator.url, using(instant));
    expect((await coordinator.reportOf(coordinator.offer())).body.error).toMatch(
      new RegExp(`report was refused.*${code}`),
    );
  });

  test.each([
    [1, { worktree: { branch: expect.stringContaining('quarterdeck/') } }],
    [2, {}],
  ])('whose report is refused %i time(s) still ends, with its worktree if possible', async (times, kept) => {
    const coordinator = await stubCoordinator();
    coordinator.use(
      failing('*/completed', 1, () => status(422)),
      failing('*/failed', times - 1, () => status(422)),
    );
    await runnerOn(coordinator.url, using(instant));
    const run = coordinator.offer({ wants_worktree: true, project_dir: repositoryWith({ a: '' }) });
    const { route, body } = await coordinator.reportOf(run);
    expect([route, body]).toMatchObject(['failed', { error: expect.stringContaining('refused'), ...kept }]);
  });

  test('whose saved report is refused is failed with the cause by the next runner', async () => {
    const coordinator = await stubCoordinator();
    coordinator.use(http.post('*/completed', () => status(400)));
    const saved = JSON.stringify({ path: '/runner/runs/r/completed', json: { runner_id: 'lnch_0' } });
    await runnerOn(
      coordinator.url,
      {},
      { QUARTERDECK_HOME: folderWith({ 'runners/1/report-r.json': saved }) },
    );
    expect(coordinator.posts[0]).toMatchObject({
      path: '/runner/runs/r/failed',
      body: { runner_id: 'lnch_0', error: expect.stringContaining('report was refused') },
    });
  });
});

describe('a full disk', () => {
  function fillDisk(): void {
    const write = vi.spyOn(fs, 'writeFileSync').mockImplementation(() => {
      throw Object.assign(new Error('ENOSPC'), { code: 'ENOSPC', syscall: 'write' });
    });
    onTestFinished(() => write.mockRestore());
  }

  test('fails a run that must record a process, with the file and the repair', async () => {
    const coordinator = await stubCoordinator();
    await runnerOn(
      coordinator.url,
      using(({ spawn }) => spawn(['sleep', '60']).then(() => answer('done'))),
    );
    fillDisk();
    expect((await coordinator.reportOf(coordinator.offer())).body.error).toMatch(
      /group-\d+.json .* disk is full.* Free some space/,
    );
  });

  test('costs no report that a coordinator takes later, and the log has the repair', async () => {
    const coordinator = await stubCoordinator();
    const runner = await runnerOn(coordinator.url, using(instant));
    const hasWarned = (): boolean =>
      /could not be saved.* disk is full.* Free some space/.test(runner.log.join());
    coordinator.use(http.post('*/completed', () => (hasWarned() ? undefined : status(503))));
    fillDisk();
    expect((await coordinator.reportOf(coordinator.offer())).body).toMatchObject(answer('done'));
  });
});

describe('ending early', () => {
  test.each([
    ['stop', 'stopped', undefined],
    [
      'timeout',
      'failed',
      expect.stringContaining('1.5 s. For more time, raise ORCHESTRATOR_MAX_RUN_SECONDS') as unknown,
    ],
    ['shutdown', 'failed', expect.stringContaining('shut down') as unknown],
  ])('a %s ends every process before the report, even if the executor hangs', async (cause, route, error) => {
    const coordinator = await stubCoordinator();
    const pids: number[] = [];
    const hanging: Executor = async ({ spawn }) => {
      const child = await spawn(['sh', '-c', 'trap "" TERM; sleep 60 & echo $$ $!; wait']);
      child.stdout.on('data', (line: Buffer) => pids.push(...line.toString().split(' ').map(Number)));
      return new Promise(() => undefined);
    };
    const runner = await runnerOn(coordinator.url, using(hanging), { RUNNER_STOP_GRACE_SECONDS: '0.05' });
    const run = coordinator.offer(cause === 'timeout' ? { timeout_seconds: 1.5 } : {});
    await expect.poll(() => pids.length).toBe(2);
    if (cause === 'stop') coordinator.answer({ stop_sessions: ['ses_unknown', run.session_id] });
    if (cause === 'shutdown') void runner.close();
    const report = await coordinator.reportOf(run);
    expect([report.route, report.body.error, pids.filter(isAlive)]).toEqual([route, error, []]);
  });

  test('the coordinator can tell the runner to leave', async () => {
    const coordinator = await stubCoordinator();
    const runner = await runnerOn(coordinator.url, using(patient));
    coordinator.offer();
    await expect.poll(() => coordinator.bodies('started')).toHaveLength(1);
    coordinator.answer({ deregistered: true });
    await runner.done;
    expect(coordinator.bodies('failed')).toHaveLength(1);
  });

  test('a runner that was replaced leaves without signing its successor off', async () => {
    const coordinator = await stubCoordinator();
    coordinator.use(http.get('*/runner/runs', () => status(409)));
    await (
      await runnerOn(coordinator.url)
    ).done;
    expect(coordinator.requests.join()).not.toContain('DELETE');
  });

  test('heartbeats name the runs, and one that the coordinator gave up is ended', async () => {
    const coordinator = await stubCoordinator({ heartbeat: 0.02 });
    const runner = await runnerOn(coordinator.url, using(patient));
    const { run_id } = coordinator.offer();
    await expect.poll(() => coordinator.bodies('heartbeat').at(-1)?.run_ids).toEqual([run_id]);
    coordinator.use(http.get('*/runs/:id', () => HttpResponse.json({ status: 'failed' })));
    await expect.poll(() => runner.activeRuns()).toBe(0);
  });
});

describe('outages', () => {
  const chatty =
    (count: number): Executor =>
    ({ emit }) => {
      for (let index = 0; index < count; index++) emit({ event_type: 'message', reason: String(index) });
      return Promise.resolve(answer('done'));
    };

  test('events keep their order and their keys, and the report comes last', async () => {
    const coordinator = await stubCoordinator();
    const keys: unknown[] = [];
    coordinator.use(
      http.post('*/events', async ({ request }) => {
        keys.push(((await request.clone().json()) as { event_key: string }).event_key);
        return keys.length % 2 ? HttpResponse.error() : undefined;
      }),
      failing('*/completed', 5, () => status(503)),
    );
    await runnerOn(coordinator.url, using(chatty(3)));
    await coordinator.reportOf(coordinator.offer());
    expect(coordinator.posts.slice(2).map(({ route, body }) => body.reason ?? route)).toEqual([
      '0',
      '1',
      '2',
      'completed',
    ]);
    expect([keys.length, new Set(keys).size]).toEqual([6, 3]);
  });

  test('a refused event costs neither the others nor the result', async () => {
    const coordinator = await stubCoordinator();
    coordinator.use(failing('*/events', 1, () => status(422)));
    await runnerOn(coordinator.url, using(chatty(2)));
    expect((await coordinator.reportOf(coordinator.offer())).route).toBe('completed');
    expect(coordinator.bodies('events')).toMatchObject([{ reason: '1' }]);
  });

  test('the next coordinator takes over in the middle of a run', async () => {
    const [first, second] = [await stubCoordinator(), await stubCoordinator()];
    await runnerOn(
      `${first.url}, ${second.url}`,
      using(() => first.close().then(() => answer('done'))),
    );
    expect((await second.reportOf(first.offer())).route).toBe('completed');
    expect((await second.reportOf(second.offer())).route).toBe('completed');
  });

  test('a forgotten runner registers again, as the same instance', async () => {
    const coordinator = await stubCoordinator();
    coordinator.use(failing('*/runner/runs', 1, () => status(401)));
    await runnerOn(coordinator.url, using(instant));
    await coordinator.reportOf(coordinator.offer());
    const [first, second] = coordinator.bodies('register');
    expect([second, typeof first?.instance_id]).toEqual([first, 'string']);
  });

  test('a refused poll is logged once, and tried again', async () => {
    const coordinator = await stubCoordinator();
    coordinator.use(failing('*/runner/runs', 3, () => status(403)));
    const runner = await runnerOn(coordinator.url, using(instant));
    await coordinator.reportOf(coordinator.offer());
    expect(runner.log.filter((line) => line.includes('gets no work'))).toHaveLength(1);
  });

  test('a result that no coordinator took is delivered by the next runner, before it registers', async () => {
    const env = { QUARTERDECK_HOME: path.join(temporaryFolder(), 'home'), RUNNER_STOP_GRACE_SECONDS: '0' };
    const [down, back] = [await stubCoordinator(), await stubCoordinator()];
    down.use(http.post('*/completed', () => status(503)));
    const runner = await runnerOn(down.url, using(instant), env);
    down.offer();
    await expect.poll(() => down.requests.join()).toContain('completed');
    await runner.close();
    await (await runnerOn(back.url, {}, env)).close();
    await runnerOn(back.url, {}, env);
    expect(back.posts.map(({ route }) => route)).toEqual(['completed', 'register', 'lnch_1', 'register']);
    expect(back.posts[0]?.body).toMatchObject({ runner_id: 'lnch_1', ...answer('done') });
  });
});
