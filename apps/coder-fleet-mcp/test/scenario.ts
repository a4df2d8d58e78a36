import { WORKSPACE_SECRET } from '@quarterdeck/coder-simulator';
import { expect } from 'vitest';

const ON_SIMULATOR = { name: 'Fix-Login', project: 'web app', role: 'reviewer', patienceSeconds: 20 };

/** An agent's whole life, through every tool. It holds for a real deployment too, so it assumes no timing. */
export async function lifeOfAnAgent(
  callTool,
  { name, project, role, patienceSeconds: timeout_seconds } = ON_SIMULATOR,
) {
  const answers = [];
  const call = async (tool, args) => {
    const answer = await callTool(tool, args);
    answers.push(answer);
    expect(answer.error, tool).toBeUndefined();
    return answer.data;
  };
  const agent_name = name.toUpperCase();
  const answerTo = async () => {
    const { agents } = await call('wait_for_agents', { agent_names: [agent_name], timeout_seconds });
    expect(agents).toMatchObject([{ name, status: 'idle' }]);
    return agents[0].answer;
  };

  expect((await call('list_agent_projects', {})).total_count).toBeGreaterThan(0);
  const { project_name, roles } = await call('list_agent_roles', { project });
  const expectedRole = roles.find((row) =>
    role ? row.name.toLowerCase() === role.toLowerCase() : row.default,
  );
  const created = await call('create_agent_task', {
    name,
    project,
    role,
    task: 'Reply with the word: first',
    wait: true,
    timeout_seconds,
  });
  expect(created.agent).toMatchObject({ name, project: project_name, role: expectedRole?.name ?? null });
  expect(await answerTo()).toContain('first');
  expect((await call('get_agent_details', { agent_name })).agent).toMatchObject({ name, status: 'idle' });
  expect((await call('list_agents', { name_pattern: name })).agents).toMatchObject([
    { name, status: 'idle' },
  ]);

  const { cursor } = await call('get_agent_logs', { agent_name });
  const input = 'Reply with the words: "tests" & docs';
  await call('send_agent_input', { agent_name, input });
  expect(await answerTo()).toContain('"tests" & docs');
  expect((await call('get_agent_logs', { agent_name, cursor })).logs).toContainEqual(
    expect.objectContaining({ type: 'input', content: input }),
  );
  expect((await call('get_agent_logs', { agent_name, source: 'build' })).logs).not.toEqual([]);
  expect((await call('show_agent_task_history', { agent_name })).tasks).not.toEqual([]);
  if (created.agent.kind === 'chat')
    expect((await call('get_agent_changes', { agent_name })).pull_request).toBeNull();

  await call('send_agent_input', { agent_name, input: 'Run: sleep 600' });
  expect((await call('cancel_agent_task', { agent_name })).still_queued).toEqual([]);
  await call('send_agent_input', { agent_name, input: 'Reply with the word: third', when_busy: 'interrupt' });
  expect(await answerTo()).toContain('third');

  expect((await call('restart_agent', { agent_name, timeout_seconds })).agent.name).toBe(name);
  await answerTo();
  expect((await call('stop_agent', { agent_name, timeout_seconds })).status).toBe('stopped');
  expect((await call('start_agent', { agent_name, timeout_seconds })).status).toMatch(/starting|idle/);

  const second = `${name}-2`;
  await call('create_agent_tasks', {
    project,
    role,
    agents: [{ name: second, task: 'Reply with the word: other' }],
  });
  const { results } = await call('delete_agent', { agent_names: [agent_name, second], timeout_seconds });
  expect(results).toMatchObject([{ agent_status: 'deleted' }, { agent_status: 'deleted' }]);
  expect((await call('list_agents', { name_pattern: `${name}*` })).total_count).toBe(0);
  expect(JSON.stringify(answers)).not.toContain(WORKSPACE_SECRET);
}
