import fs from 'node:fs';
import path from 'node:path';
import { isAlive, temporaryFolder } from '@quarterdeck/testing';
import { describe, expect, test } from 'vitest';
import { openProject, read, sh, tripwire } from './project.js';
import { ask, ending, start, turn } from './real-coordinator.js';
import { folderWith, git } from './support.js';

const check = 'grep -x good a.txt || { echo "FAIL a.txt is $(cat a.txt)"; exit 2; }';

test('a false claim gets a repair turn with the output, in the same conversation', async () => {
  const { work, repairs, turns } = await openProject();
  repairs.push('echo good >a.txt; echo Mended');
  const run = await work('echo bad >a.txt', { check });
  expect(run).toMatchObject({
    status: 'completed',
    result: { result_text: 'Mended' },
    check: { command: check, passed: true, exit_status: 0, attempts: 2, output: 'good' },
    usage: { input_tokens: 20, output_tokens: 10, cost_usd: 0.2 },
  });
  expect(turns[0].briefing).toContain(check);
  expect(turns[1].run).toMatchObject({
    executor_session_id: 'conversation',
    usage_before: { cost_usd: 0.1 },
    parameters: { prompt: expect.stringContaining('FAIL a.txt is bad') },
  });
});

test.each([
  [undefined, 3],
  [0, 1],
])(
  'with max_fix_attempts %s the run fails after %i checks, and keeps its work',
  async (max_fix_attempts, attempts) => {
    const { work, turns } = await openProject();
    expect(await work('echo bad >a.txt', { check, max_fix_attempts })).toMatchObject({
      status: 'failed',
      result: { result_text: 'All tests pass.' },
      check: { passed: false, exit_status: 2, attempts },
      worktree: { changed_files: ['a.txt'] },
    });
    expect(turns).toHaveLength(attempts);
  },
);

test('a turn that fails is not checked, and a repair turn that fails keeps the verdict', async () => {
  const { work, repairs } = await openProject();
  const wire = tripwire();
  expect([(await work('false', { check: wire.command })).check, wire.hasRun()]).toEqual([undefined, false]);
  repairs.push('echo crashed >&2; false');
  expect(await work('true', { check })).toMatchObject({
    check: { passed: false, attempts: 1 },
    error: expect.stringMatching(/repair turn failed too.*crashed/s),
  });
});

test('a check is ended with its children at its time limit, and by a stop', async () => {
  const { coordinator, work, begin } = await openProject();
  const file = path.join(temporaryFolder(), 'pid');
  const slow = `echo begun; sleep 60 & echo $! >${file}.new; mv ${file}.new ${file}; wait`;
  const late = await work('true', { check: slow, check_timeout_seconds: 1, max_fix_attempts: 0 });
  expect(late.check).toMatchObject({
    passed: false,
    exit_status: null,
    timed_out: true,
    output: expect.stringMatching(/^begun.*1 s/s),
  });
  expect(isAlive(Number(read(file)))).toBe(false);

  fs.rmSync(file);
  const run = await begin('touch b', { check: slow });
  await expect.poll(() => fs.existsSync(file)).toBe(true);
  await ask(coordinator, `/runs/${run.run_id}/stop`, {});
  const stopped = await ending(coordinator, run);
  expect([stopped.status, stopped.check, stopped.worktree.changed_files]).toEqual([
    'stopped',
    undefined,
    ['b'],
  ]);
  expect(isAlive(Number(read(file)))).toBe(false);
});

test('the verdict holds for the content: through a commit and a merge, but not an edit', async () => {
  const { work, job, mergeOne } = await openProject();
  const run = await work('echo good >a.txt', { check: `${check}; date +%N >report.txt` });
  const holds = async () =>
    (await job({ kind: 'inspect', session_id: run.session_id })).content === run.check.content;
  expect([run.warnings, run.worktree.changed_files, await holds()]).toEqual([undefined, ['a.txt'], true]);
  await mergeOne(run);
  expect(await holds()).toBe(true);
  sh(run.worktree.path, 'echo evil >a.txt');
  expect(await holds()).toBe(false);
});

test('a check that edits the work does not vouch for the result', async () => {
  const { work } = await openProject();
  const run = await work('echo good >a.txt; touch b', { check: `${check}; echo formatted | tee a.txt >b` });
  expect(run.check.stale).toBe(true);
  expect([run.warnings, run.worktree.changed_files]).toEqual([
    [expect.stringContaining('Files changed')],
    ['a.txt', 'b'],
  ]);
});

test("a check gets none of Quarterdeck's secrets, and its output is masked", async () => {
  const token = 'a-very-secret-token-1234567890';
  const HOME = folderWith({ '.bashrc': `export MCP_AUTH_TOKEN=${token}` });
  const { project, work } = await openProject({}, { MCP_AUTH_TOKEN: token, HOME });
  sh(project, 'echo DB_PASSWORD=hunter2hunter2 >.env');
  const run = await work('true', {
    copy: ['.env'],
    check: 'echo "token ${MCP_AUTH_TOKEN:-unset}"; cat .env',
  });
  expect(run.check.output).toBe('token unset\nDB_PASSWORD=[redacted]');
});

describe('an agent', () => {
  /** Runs `act` inside the turn of an agent that may run `true`, with its run's token. */
  async function asAgent(
    act,
    { files = {}, commands = ['true'], before = async (_project) => undefined } = {},
  ) {
    const opened = await openProject(files);
    const { coordinator, home, agent, work } = opened;
    for (const name of ['lead', 'general']) {
      const blueprint = JSON.stringify({ name, description: name, permissions: { commands } });
      sh(home, `mkdir -p agents/${name}; echo '${blueprint}' >agents/${name}/agent.json`);
    }
    await before(opened);
    let outcome;
    agent.act = async ({ run, cwd }) => {
      if (run.agent_name !== 'lead') return;
      const own = { ...coordinator, token: run.run_token };
      const child = (script, fields = {}) =>
        turn(own, script, { project_dir: cwd, worktree: true, ...fields });
      const job = async (request) => (await ask(own, '/jobs?wait=40', request)).job;
      await (outcome = act({ ...opened, own, cwd, child, job }));
    };
    const run = await work('true', { agent_name: 'lead', check: 'true' });
    await outcome;
    expect(run.status).toBe('completed');
    return run;
  }

  test('gets only those commands run that its own policy allows', async () => {
    const wire = tripwire();
    await asAgent(async ({ child, own, work }) => {
      const elsewhere = (await openProject()).project;
      for (const fields of [
        { setup: wire.command },
        { check: `true && ${wire.command}` },
        { check: 'true', project_dir: elsewhere },
      ])
        expect(await child('true', fields)).toMatchObject({
          undelivered: true,
          error: expect.stringContaining('deny'),
        });
      const allowed = await child('touch b', { check: 'true' });
      expect(allowed.check.passed).toBe(true);
      expect(
        (await turn(own, 'true', { session_id: allowed.session_id, check: wire.command })).error,
      ).toContain('deny');
      expect((await work('true', { check: 'echo a person may' })).check.passed).toBe(true);
    });
    expect(wire.hasRun()).toBe(false);
  });

  test("gets none through the repository's file either", async () => {
    const wire = tripwire();
    await asAgent(
      async ({ child, cwd }) => {
        sh(
          cwd,
          `echo '{"setup": "${wire.command}", "check": "true"}' >.quarterdeck.json; git add .; git commit -m Mine`,
        );
        expect(await child('true')).toMatchObject({
          check: { passed: true },
          warnings: [expect.stringContaining('was not run')],
        });
      },
      { before: ({ trust }) => trust() },
    );
    expect(wire.hasRun()).toBe(false);
  });

  test('merges into its own worktree, and neither into main nor to a remote', async () => {
    await asAgent(async ({ project, child, job, cwd }) => {
      const merge = async ({ session_id }, into) =>
        (await job({ kind: 'merge', session_ids: [session_id], into })).result.results[0];
      const [plain, control] = [await child('touch b'), await child('touch .mcp.json')];
      expect(await merge(plain, 'main')).toMatchObject({
        outcome: 'blocked',
        message: expect.stringContaining('permissions deny'),
      });
      expect((await merge(control)).outcome).toBe('blocked');
      git(project, 'remote', 'add', 'origin', temporaryFolder());
      expect((await job({ kind: 'publish', session_id: plain.session_id })).error.code).toBe('forbidden');
      expect((await merge(plain)).outcome).toBe('merged');
      expect(fs.existsSync(path.join(cwd, 'b'))).toBe(true);
    });
  });

  test('is not checked while it awaits a child', async () => {
    const run = await asAgent(async ({ own }) => {
      await start(own, 'true', {
        execution_mode: 'async_callback',
        additional_demands: { tags: ['nobody'] },
      });
    });
    expect([run.check, run.warnings]).toEqual([undefined, [expect.stringContaining('not been checked yet')]]);
  });
});
