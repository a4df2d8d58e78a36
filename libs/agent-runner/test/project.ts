import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { Job, JOB_RESULTS } from '@quarterdeck/coordinator-protocol';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import { expect } from 'vitest';
import { setTrust } from '../src/index.js';
import { ask, coordinatorIn, start, turn } from './real-coordinator.js';
import { git, repositoryWith, runnerOn, settingsOf } from './support.js';

const SHELL_ENV = {
  PATH: process.env.PATH,
  GIT_CONFIG_NOSYSTEM: '1',
  ...Object.fromEntries(
    ['AUTHOR', 'COMMITTER'].flatMap((role) => [
      [`GIT_${role}_NAME`, 'Test'],
      [`GIT_${role}_EMAIL`, 'test@example.com'],
    ]),
  ),
};

export const sh = (cwd, script) =>
  execFileSync('bash', ['--norc', '-ec', script], {
    cwd,
    env: SHELL_ENV,
    encoding: 'utf8',
    stdio: 'pipe',
  }).trim();

export const read = (...parts) => fs.readFileSync(path.join(...parts), 'utf8').trim();

/** A path that a command which must not run would create. */
export function tripwire() {
  const file = path.join(temporaryFolder(), 'ran');
  return { command: `touch ${file}`, hasRun: () => fs.existsSync(file) };
}

export function withSubmodule(project) {
  const origin = repositoryWith({ 'lib.txt': 'lib\n' });
  git(project, '-c', 'protocol.file.allow=always', 'submodule', 'add', origin, 'vendor');
  git(project, 'commit', '-m', 'Add a submodule');
  return origin;
}

/**
 * A real repository, coordinator and runner. The agent runs its prompt as a shell script, and in a repair
 * turn the next of `repairs`.
 */
export async function openProject(files = {}, env = {}, options = {}) {
  const project = fs.realpathSync(
    repositoryWith({ 'a.txt': 'a\n', '.gitignore': '.env\n*.log\ndeps/\n', ...files }),
  );
  const home = fs.realpathSync(temporaryFolder());
  const coordinator = await coordinatorIn(home);
  const turns = [];
  const repairs = [];
  const agent = { act: async (_turn) => undefined };
  const autonomous = async (context) => {
    turns.push(context);
    const { prompt } = context.run.parameters;
    await context.bind('conversation');
    const script = prompt.startsWith('The check') ? (repairs.shift() ?? 'true') : prompt;
    const result_text = sh(context.cwd, script) || 'All tests pass.';
    await agent.act(context);
    return {
      result: { result_text, result_data: null },
      usage: { input_tokens: 10, output_tokens: 5, cost_usd: 0.1 },
    };
  };
  const runnerEnv = { QUARTERDECK_HOME: home, HOME: cleanEnvironment().HOME, ...env };
  const newRunner = (more = {}) =>
    runnerOn(coordinator.url, { executors: { autonomous }, ...options }, { ...runnerEnv, ...more });
  const runner = await newRunner();

  const sendJob = async (request, wait = 40) =>
    Job.parse((await ask(coordinator, `/jobs?wait=${wait}`, request)).job);
  const job = async (request) => {
    const { result, error } = await sendJob(request);
    if (error) throw Object.assign(new Error(`${error.message} ${error.hint}`), { code: error.code });
    return JOB_RESULTS[request.kind].parse(result);
  };
  const merge = async (runs, fields = {}) =>
    (await job({ kind: 'merge', session_ids: runs.map((run) => run.session_id), ...fields })).results;
  return {
    project,
    home,
    coordinator,
    runner,
    newRunner,
    turns,
    repairs,
    agent,
    sendJob,
    job,
    merge,
    mergeOne: async (run, fields = {}) => (await merge([run], fields))[0],
    work: (script, fields = {}) =>
      turn(coordinator, script, { project_dir: project, worktree: true, ...fields }),
    begin: (script, fields = {}) =>
      start(coordinator, script, { project_dir: project, worktree: true, ...fields }),
    resume: ({ session_id }, script, fields = {}) => turn(coordinator, script, { session_id, ...fields }),
    changes: ({ session_id }, fields = {}) => job({ kind: 'changes', session_id, ...fields }),
    discard: ({ session_id }, fields = {}) => job({ kind: 'discard', session_id, ...fields }),
    publish: ({ session_id }, fields = {}) => job({ kind: 'publish', session_id, ...fields }),
    list: async () => (await job({ kind: 'list', runner_id: runner.runnerId })).worktrees,
    trust: () => setTrust(settingsOf(runnerEnv), project, true),
    expectNothingLeft() {
      expect(git(project, 'worktree', 'list').split('\n')).toHaveLength(1);
      expect(git(project, 'branch', '--list', 'quarterdeck*')).toBe('');
      for (const folder of ['worktrees', 'worktree-records'].map((name) => path.join(home, name)))
        expect(fs.existsSync(folder) ? fs.readdirSync(folder) : []).toEqual([]);
    },
  };
}
