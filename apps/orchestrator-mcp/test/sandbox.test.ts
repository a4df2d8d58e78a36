import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { newRepository, scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { newHome } from './home.js';

const git = (cwd, ...args) => execFileSync('git', args, { cwd, encoding: 'utf8' }).trim();

test("a profile's sandbox shows in the status, and holds a child on a profile that has none", async () => {
  const home = newHome();
  const command = scriptedAgentCommand();
  home.write('profiles.json', JSON.stringify({ boxed: { command, sandbox: { allow: ['example.test'] } } }));
  const secret = path.join(home.env.HOME, 'secret');
  fs.writeFileSync(secret, 'a secret');
  const { call } = await home.serve();
  const project_dir = newRepository();
  const delegate = (fields) =>
    `call orchestrator start_agent_session ${JSON.stringify({ agent_name: 'general', ...fields })}`;
  const prompt = [
    delegate({ prompt: `run cat ${secret} || echo hidden; touch by-child` }),
    delegate({ prompt: 'run touch escaped', project_dir }),
  ].join('\n');
  const { data } = await call('start_agent_session', {
    agent_name: 'boxed',
    project_dir,
    worktree: true,
    prompt,
  });
  const [inside, outside] = data.result_text.split('\n').map((line) => JSON.parse(line));
  expect(inside.data.result_text.trim()).toBe('hidden');
  expect(JSON.stringify(outside)).toContain('must work inside');
  expect([data.worktree.changed_files, git(project_dir, 'status', '-s')]).toEqual([['by-child'], '']);
  for (const { session_id } of [data, inside.data])
    expect(await call('get_agent_session_status', { session_id })).toMatchObject({
      message: expect.stringContaining('in a sandbox'),
      data: { sandbox: { folder: data.worktree.path, allow: ['example.test'] } },
    });
});

test("it merges a child's work into its own worktree only, and pushes nothing, whatever it is permitted", async () => {
  const home = newHome();
  const blueprint = { name: 'lead', description: '', sandbox: true, permissions: { commands: ['*'] } };
  home.write('agents/lead/agent.json', JSON.stringify(blueprint));
  home.write('agents/lead/agent.mcp.json', JSON.stringify({ mcpServers: { ours: { ref: 'orchestrator' } } }));
  const { call } = await home.serve();
  const [project_dir, origin] = [newRepository(), temporaryFolder()];
  git(origin, 'init', '-q', '--bare');
  git(project_dir, 'remote', 'add', 'origin', origin);
  git(project_dir, 'branch', 'other');
  const calls = (tool, args) => `call ours ${tool} ${JSON.stringify(args)}`;
  const start = { agent_name: 'lead', worktree: true };
  const prompt = calls('start_agent_session', { ...start, prompt: 'run touch by-child' });
  const first = await call('start_agent_session', { ...start, project_dir, prompt });
  const { session_id } = JSON.parse(first.data.result_text).data;

  const { data } = await call('resume_agent_session', {
    session_id: first.data.session_id,
    prompt: [
      calls('merge_agent_sessions', { session_ids: [session_id], into: 'other' }),
      calls('publish_agent_session', { session_id }),
      calls('merge_agent_sessions', { session_ids: [session_id] }),
    ].join('\n'),
  });
  expect(data.result_text.split('\n')).toEqual([
    expect.stringContaining('only into your own worktree'),
    expect.stringContaining('is in a sandbox'),
    expect.stringContaining('"outcome":"merged"'),
  ]);
  expect([data.worktree.changed_files, git(origin, 'for-each-ref')]).toEqual([['by-child'], '']);
  expect(git(project_dir, 'diff', 'HEAD', 'other')).toBe('');
});

test("a killed runner takes its sandbox along, and the next one saves the agent's commits", async () => {
  const home = newHome({ AGENT_SANDBOX: 'true' });
  const { call } = home.open();
  const project_dir = newRepository();
  const prompt =
    'run touch b && git add b && git commit -qm Saved && while :; do date +%N >beat; sleep 0.02; done';
  const { data } = await call('start_agent_session', {
    project_dir,
    worktree: true,
    prompt,
    mode: 'async_poll',
  });
  const { session_id } = data;
  const beat = path.join(home.folder, 'worktrees', session_id, 'beat');
  await expect.poll(() => fs.existsSync(beat)).toBe(true);
  process.kill(home.pidFile().pid, 'SIGKILL');
  await expect.poll(() => Date.now() - fs.statSync(beat).mtimeMs).toBeGreaterThan(300);

  await expect
    .poll(async () => (await call('get_agent_session_status', { session_id })).data?.status)
    .toBe('failed');
  expect(git(project_dir, 'log', '-1', '--format=%s', `quarterdeck/${session_id}`)).toBe('Saved');
  const resumed = await call('resume_agent_session', { session_id, prompt: 'run git log -1 --format=%s' });
  expect(resumed.data.result_text.trim()).toBe('Saved');
});

test('a local coordinator that was started without the sandbox starts nothing for a client that asks for one', async () => {
  const home = newHome();
  const start = { prompt: 'env HOME', project_dir: newRepository() };
  const { session_id } = (await home.open().call('start_agent_session', start)).data;
  const refusal = { code: 'not_configured', hint: expect.stringContaining('local stop') };
  const { call } = home.open({ AGENT_SANDBOX: 'true' });
  expect((await call('start_agent_session', start)).error).toMatchObject(refusal);
  expect((await call('resume_agent_session', { session_id, prompt: 'More' })).error).toMatchObject(refusal);
  expect((await call('list_agent_sessions')).data.sessions).toHaveLength(1);

  home.write('profiles.json', JSON.stringify({ boxed: { command: scriptedAgentCommand(), sandbox: true } }));
  expect((await home.open().call('start_agent_session', start)).error).toMatchObject(refusal);
  await home.cli(['local', 'stop']);
  expect((await call('start_agent_session', start)).data.result_text).toContain('/sandboxes/');
});

test('doctor says whether a sandbox can be had, and calls its lack an error only if one is needed', async () => {
  const home = newHome({ AGENT_SANDBOX: 'true' });
  const checksOf = async (extra = {}) => {
    const { checks } = JSON.parse((await home.cli(['doctor', '--json'], extra)).stdout);
    return checks.filter(({ name }) => name === 'sandbox' || name === 'agent default');
  };
  expect(await checksOf()).toMatchObject([
    { status: 'ok' },
    { detail: expect.stringContaining('available') },
  ]);

  const PATH = temporaryFolder();
  fs.writeFileSync(path.join(PATH, 'bwrap'), '#!/bin/sh\necho "bwrap: No permissions" >&2; exit 1', {
    mode: 0o755,
  });
  const refused = { status: 'error', repair: expect.stringContaining('user namespaces') };
  expect(await checksOf({ PATH })).toMatchObject([
    refused,
    { status: 'ok', detail: expect.stringContaining('user namespaces') },
  ]);
  home.write('agents/boxed/agent.json', JSON.stringify({ name: 'boxed', description: '', sandbox: true }));
  expect(await checksOf({ PATH, AGENT_SANDBOX: 'false' })).toMatchObject([{ status: 'ok' }, refused]);
});
