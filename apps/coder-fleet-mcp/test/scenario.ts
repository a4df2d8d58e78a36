import { WORKSPACE_SECRET } from '@quarterdeck/coder-simulator';
import { expect } from 'vitest';

/** An agent's whole life, through every tool. */
export async function lifeOfAnAgent(callTool) {
  const answers = [];
  const call = async (tool, args) => {
    const answer = await callTool(tool, args);
    answers.push(answer);
    return answer;
  };
  const name = 'Fix-Login';
  const agent_name = name.toUpperCase();
  const details = async () => (await call('get_agent_details', { agent_name })).data?.agent;
  const latest = async () => (await call('get_agent_logs', { agent_name })).data?.logs[0]?.content;

  const created = await call('create_agent_task', {
    name,
    project: 'web app',
    role: 'reviewer',
    task: 'Fix it',
  });
  expect(created).toMatchObject({
    status: 'ok',
    data: { agent: { name, project: 'Web App', role: 'Reviewer' } },
  });
  await expect.poll(details).toMatchObject({ name, status: 'idle', status_reason: null, role: 'Reviewer' });
  expect(await latest()).toContain('Done: Fix it');
  expect((await call('list_agents', {})).data).toMatchObject({
    total_count: 1,
    agents: [{ name, status: 'idle' }],
  });

  expect((await call('send_agent_input', { agent_name, input: 'Add "tests" & docs' })).status).toBe('ok');
  await expect.poll(latest).toContain('Done: Add "tests" & docs');

  expect(await call('delete_agent', { agent_name })).toMatchObject({
    status: 'ok',
    data: { status: 'deleted' },
  });
  expect((await call('list_agents', {})).data.total_count).toBe(0);
  expect(JSON.stringify(answers)).not.toContain(WORKSPACE_SECRET);
}
