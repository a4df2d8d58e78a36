import fs from 'node:fs';
import path from 'node:path';
import { newRepository } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { newHome, resultOf, startHeld } from './home.js';

const delegation = (args) =>
  `call orchestrator start_agent_session ${JSON.stringify({ agent_name: 'general', ...args })}`;
const start = async ({ call }, args) =>
  (await call('start_agent_session', { agent_name: 'general', ...args })).data;
const childOf = ({ result_text }) => JSON.parse(result_text).data;

test('a project_dir may begin with ~, and have stray spaces', async () => {
  const HOME = newRepository();
  const answer = await start(await newHome({ HOME }).serve(), { prompt: 'pwd', project_dir: ' ~/app ' });
  expect(answer.result_text).toBe(path.join(HOME, 'app'));
});

test("an agent's relative project_dir starts at its own folder", async () => {
  const [client, project] = [await newHome().serve(), newRepository()];
  for (const project_dir of ['.', 'app', undefined]) {
    const parent = await start(client, {
      prompt: delegation({ prompt: 'pwd', project_dir }),
      project_dir: project,
    });
    expect(childOf(parent).result_text).toBe(path.resolve(project, project_dir ?? '.'));
  }
});

test("the descendants of an agent in a worktree work there, and leave the project's checkout alone", async () => {
  const [client, project_dir] = [await newHome().serve(), newRepository()];
  const prompt = delegation({
    prompt: `write child.txt c\n${delegation({ prompt: 'write grandchild.txt g' })}`,
  });
  const { worktree } = await start(client, { prompt, project_dir, worktree: true });
  expect(worktree.changed_files).toEqual(['child.txt', 'grandchild.txt']);
  expect(fs.readdirSync(project_dir).sort()).toEqual(['.git', 'app']);
});

test('an untouched worktree stays for a child that is still queued, which only this machine can take', async () => {
  const home = newHome({ RUNNER_MAX_RUNS: '1', RUNNER_HOSTNAME: 'here' });
  const [client, project_dir] = [await home.serve(), newRepository()];
  const { session_id: other } = await start(client, { prompt: 'pwd' });
  const headers = { 'x-agent-session-id': other };
  const blocker = await startHeld({ call: (tool, args) => client.call(tool, args, { headers }) });
  const prompt = delegation({ prompt: 'pwd', mode: 'async_poll' });
  const parent = await start(client, { prompt, project_dir, worktree: true });
  const { session_id, run_id } = childOf(parent);
  const { url, key } = home.pidFile();
  const run = await fetch(`${url}/runs/${run_id}`, { headers: { authorization: `Bearer ${key}` } });
  expect(await run.json()).toMatchObject({ status: 'pending', demands: { hostname: 'here' } });
  blocker.finish();
  expect(await resultOf(client, session_id)).toBe(parent.worktree.path);
});
