import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { untilAborted } from '@quarterdeck/base';
import type { Coordinator } from '@quarterdeck/coordinator';
import type { Run, RunAccepted } from '@quarterdeck/coordinator-protocol';
import { isAlive, scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { expect, test, vi } from 'vitest';
import type { Executor } from '../src/index.js';
import { ask, coordinatorIn, ending, start, turn } from './real-coordinator.js';
import { FACADE_URL, folderWith, repositoryWith, runnerOn } from './support.js';

const AGENT_COMMAND = scriptedAgentCommand()
  .map((word) => `"${word}"`)
  .join(' ');

const textOf = (run: Run): string => run.result?.result_text ?? `No result: ${run.error}`;

/** Starts an agent that has a child process and then follows the steps. */
async function startBusy(coordinator: Coordinator, steps: string): Promise<[RunAccepted, number[]]> {
  const file = path.join(temporaryFolder(), 'pids');
  const run = await start(coordinator, `spawn ${file}\n${steps}`);
  await expect.poll(() => fs.existsSync(file)).toBe(true);
  return [run, JSON.parse(fs.readFileSync(file, 'utf8')) as number[]];
}

test('project-summary runs with no agent and no blueprint file', async () => {
  const coordinator = await coordinatorIn();
  await runnerOn(coordinator.url);
  const fields = { agent_name: 'project-summary', parameters: {}, project_dir: folderWith({ 'a.py': '' }) };
  expect((await turn(coordinator, '', fields)).result?.result_data).toMatchObject({ file_count: 1 });
});

test("an agent is given the facade with its run's token, and is resumed by a later runner", async () => {
  const coordinator = await coordinatorIn();
  const runner = await runnerOn(coordinator.url, {}, { AGENT_COMMAND });
  const first = await turn(coordinator, 'inspect');
  const { mcpServers } = JSON.parse(textOf(first)) as { mcpServers: { url: string; headers: unknown[] }[] };
  expect(mcpServers).toMatchObject([{ url: FACADE_URL }]);
  expect(mcpServers[0]?.headers).toContainEqual({ name: 'Authorization', value: 'Bearer [redacted]' });
  await runner.close();
  await runnerOn(coordinator.url, {}, { AGENT_COMMAND });
  expect(textOf(await turn(coordinator, 'history', { session_id: first.session_id }))).toBe(
    '["inspect","history"]',
  );
});

test('prompts of turns that failed before there was a conversation reach the agent once', async () => {
  const coordinator = await coordinatorIn();
  const signedOut = await runnerOn(coordinator.url, {}, { AGENT_COMMAND: `${AGENT_COMMAND} --no-login` });
  const { session_id, status } = await turn(coordinator, 'Fix the parser');
  const second = await turn(coordinator, 'And its tests', { session_id });
  expect([status, second.status]).toEqual(['failed', 'failed']);
  await signedOut.close();
  await runnerOn(coordinator.url, {}, { AGENT_COMMAND });
  const heard = textOf(await turn(coordinator, 'Try again', { session_id }));
  expect(heard).toMatch(/earlier.*\nFix the parser\n\n.*earlier.*\nAnd its tests\n\n.*current.*\nTry again$/);
  expect(JSON.parse(textOf(await turn(coordinator, 'history', { session_id })))).toEqual([heard, 'history']);
});

test.each([
  [{ url: 'http://127.0.0.1:1/mcp', headers: { Authorization: 'Bearer ${env.WIKI}' } }, 'Bearer [redacted]'],
  [{ url: 'http://127.0.0.1:1/mcp?key=${env.WIKI}' }, '?key=[redacted]'],
  [{ url: 'http://127.0.0.1:1/${env.WIKI_TOKEN}/mcp' }, '/[redacted]/mcp'],
  [{ command: '/opt/wiki-mcp', args: ['--token=${env.WIKI}'] }, '--token=[redacted]'],
  [{ command: '/opt/wiki-mcp', args: ['${env.WIKI_TOKEN}'] }, '["[redacted]"]'],
])("the coordinator's credential in the MCP server %j is in no result or event", async (wiki, masked) => {
  const WIKI = 'known-only-to-the-coordinator';
  const home = folderWith({
    'agents/reader/agent.json': JSON.stringify({ name: 'reader', description: 'Reads' }),
    'agents/reader/agent.mcp.json': JSON.stringify({ mcpServers: { wiki } }),
  });
  const coordinator = await coordinatorIn(home, 0, { WIKI, WIKI_TOKEN: WIKI });
  await runnerOn(coordinator.url, {}, { AGENT_COMMAND });
  const run = await turn(coordinator, 'inspect', { agent_name: 'reader' });
  const events = await ask(coordinator, `/sessions/${run.session_id}/events`);
  expect(JSON.stringify([run, events])).not.toContain(WIKI);
  expect(textOf(run)).toContain(masked);
});

test("a caller's text stays text, beside the author's placeholders", async () => {
  const text = '${runner.orchestrator_mcp_url} ${AGENT_SESSION_ID} $$';
  const both = '${params.prompt} in ${AGENT_SESSION_ID} at ${runner.orchestrator_mcp_url}';
  const mcpServers = {
    lead: { ref: 'orchestrator' },
    chosen: { url: '${scope.url}', headers: { Note: both } },
    local: { command: 'sh', args: [both], env: { NOTE: both } },
  };
  const home = folderWith({
    'agents/echo/agent.json': JSON.stringify({ name: 'echo', description: '${params.prompt}' }),
    'agents/echo/agent.system-prompt.md': both,
    'agents/echo/agent.mcp.json': JSON.stringify({ mcpServers }),
  });
  const coordinator = await coordinatorIn(home);
  const autonomous = vi.fn<Executor>(() => Promise.resolve({}));
  await runnerOn(coordinator.url, { executors: { autonomous } });
  const { session_id } = await turn(coordinator, text, { agent_name: 'echo', scope: { url: FACADE_URL } });
  const filled = `${text} in ${session_id} at ${FACADE_URL}`;
  const given = autonomous.mock.calls[0]?.[0];
  expect(given?.blueprint).toMatchObject({ description: text, system_prompt: filled });
  expect(given?.mcpServers).toEqual([
    {
      name: 'lead',
      url: FACADE_URL,
      headers: expect.objectContaining({ Authorization: expect.any(String) }),
    },
    { name: 'chosen', url: FACADE_URL, headers: { Note: filled } },
    { name: 'local', command: expect.stringMatching(/^\/.*\/sh$/), args: [filled], env: { NOTE: filled } },
  ]);
  const scope = { url: '${runner.orchestrator_mcp_url}' };
  expect((await turn(coordinator, 'Go', { agent_name: 'echo', scope })).error).toContain('no usable url');
});

test("an agent is told of a capability's script, and is allowed the command that runs it", async () => {
  const home = folderWith({
    'agents/counter/agent.json': JSON.stringify({ name: 'counter', description: '', capabilities: ['c'] }),
    'capabilities/c/capability.json': JSON.stringify({ type: 'script', script: 'count' }),
    'scripts/count/script.json': JSON.stringify({ script_file: 'my count.sh' }),
    'scripts/count/my count.sh': 'echo "got $2"',
  });
  const coordinator = await coordinatorIn(home);
  await runnerOn(coordinator.url, {}, { AGENT_COMMAND });
  const { system_prompt } = await ask(coordinator, '/agents/counter');
  const command = `${/```sh\n(.*)/.exec(String(system_prompt))?.[1]} --text 'a b'`;
  const request = JSON.stringify({ kind: 'execute', rawInput: { command } });
  expect(textOf(await turn(coordinator, `ask ${request}`, { agent_name: 'counter' }))).toBe('allow_once');
  expect(execSync(command, { encoding: 'utf8' })).toBe('got a b\n');
});

test('a profile is a blueprint, gets only what it lists, and keeps its sessions', async () => {
  const coordinator = await coordinatorIn();
  const profile = (WHO: string, pass_env: string[]): object => ({
    command: AGENT_COMMAND,
    env: { WHO },
    pass_env,
  });
  const profiles = { plain: profile('plain', []), trusted: profile('trusted', ['CODER_SESSION_TOKEN']) };
  const home = folderWith({ 'profiles.json': JSON.stringify(profiles) });
  await runnerOn(coordinator.url, {}, { QUARTERDECK_HOME: home, CODER_SESSION_TOKEN: 'shh' });
  const prompt = 'env WHO\nenv CODER_SESSION_TOKEN';
  expect(textOf(await turn(coordinator, prompt))).toBe('plain\nunset');
  expect(textOf(await turn(coordinator, prompt, { agent_name: 'trusted' }))).toBe('trusted\nshh');
  const { session_id } = await turn(coordinator, 'hi', {
    additional_demands: { executor_profile: 'trusted' },
  });
  expect(textOf(await turn(coordinator, prompt, { session_id }))).toBe('trusted\nshh');
});

test('a session keeps its worktree across resumes', async () => {
  const coordinator = await coordinatorIn();
  await runnerOn(coordinator.url, {}, { AGENT_COMMAND });
  const project_dir = repositoryWith({ 'a.txt': 'a' });
  const looked = await turn(coordinator, 'pwd', { project_dir, worktree: true });
  expect(looked.worktree).toMatchObject({ path: textOf(looked), removed: true });
  const { session_id } = looked;
  const kept = { path: textOf(looked), changed_files: ['b.txt'], removed: false };
  expect((await turn(coordinator, 'write b.txt text', { session_id })).worktree).toMatchObject(kept);
  expect((await turn(coordinator, 'fail', { session_id })).worktree).toMatchObject(kept);
  expect(fs.existsSync(path.join(project_dir, 'b.txt'))).toBe(false);
});

test('deep tool input, output and permission requests are cut in the transcript, and the turn goes on', async () => {
  const coordinator = await coordinatorIn();
  await runnerOn(coordinator.url, {}, { AGENT_COMMAND });
  const deep = `${'['.repeat(2500)}${']'.repeat(2500)}`;
  const call = `"sessionUpdate":"tool_call","toolCallId":"1","title":"Read","status":"completed"`;
  const run = await turn(
    coordinator,
    `update {${call},"rawInput":{"a":${deep}},"rawOutput":${deep},"_meta":{"a":${deep}}}\nask {"kind":"read","rawInput":{"path":"a","b":${deep}}}`,
  );
  expect([run.status, textOf(run)]).toEqual(['completed', 'allow_once']);
  const { events } = (await ask(coordinator, `/sessions/${run.session_id}/events`)) as {
    events: JsonObject[];
  };
  const cut = events.filter((event) => JSON.stringify(event).includes('nested more than 100 levels deep'));
  expect(cut.map((event) => event.event_type)).toEqual(['pre_tool', 'post_tool', 'pre_tool']);
});

test('a structured answer that is too deep is sent back with the limit', async () => {
  const home = folderWith({
    'agents/sizer/agent.json': JSON.stringify({
      name: 'sizer',
      description: 'Sizes',
      output_schema: { type: 'object' },
    }),
  });
  const coordinator = await coordinatorIn(home);
  await runnerOn(coordinator.url, {}, { AGENT_COMMAND });
  const run = await turn(coordinator, `say ${'{"a":'.repeat(2500)}1${'}'.repeat(2500)}`, {
    agent_name: 'sizer',
  });
  const events = await ask(coordinator, `/sessions/${run.session_id}/events`);
  expect(JSON.stringify(events)).toContain('cannot be used: it is nested more than 100 levels deep');
  expect(run.status).toBe('completed');
});

test('a stop ends an agent that will not listen, and its child', async () => {
  const coordinator = await coordinatorIn();
  await runnerOn(coordinator.url, {}, { AGENT_COMMAND, RUNNER_STOP_GRACE_SECONDS: '0.05' });
  const [run, pids] = await startBusy(coordinator, 'hang');
  await ask(coordinator, `/sessions/${run.session_id}/stop`, {});
  expect([(await ending(coordinator, run)).status, pids.filter(isAlive)]).toEqual(['stopped', []]);
});

test('a shutdown fails the run with that reason', async () => {
  const coordinator = await coordinatorIn();
  const runner = await runnerOn(coordinator.url, {}, { AGENT_COMMAND });
  const [run, pids] = await startBusy(coordinator, 'sleep 60');
  await runner.close();
  expect(pids.filter(isAlive)).toEqual([]);
  expect((await ending(coordinator, run)).error).toContain('shut down during the run');
  expect(await ask(coordinator, '/runners')).toEqual({ runners: [] });
});

test('a turn that ends while the coordinator is away is reported when it is back', async () => {
  const home = temporaryFolder();
  const before = await coordinatorIn(home);
  await runnerOn(before.url, {}, { AGENT_COMMAND });
  const gate = path.join(home, 'gate');
  const [run, pids] = await startBusy(before, `wait ${gate}\nsay finished`);
  await before.close();
  fs.writeFileSync(gate, '');
  await expect.poll(() => pids.filter(isAlive)).toEqual([]);
  const after = await coordinatorIn(home, before.port);
  expect(textOf(await ending(after, run))).toBe('finished');
  const { events } = (await ask(after, `/sessions/${run.session_id}/events`)) as { events: JsonObject[] };
  expect(events.map((event) => event.role ?? event.event_type)).toEqual([
    'run_start',
    'user',
    'assistant',
    'result',
    'run_completed',
  ]);
});

test('a request is answered after a restart of the coordinator', async () => {
  const home = temporaryFolder();
  const before = await coordinatorIn(home);
  const autonomous: Executor = async (given) => {
    const decision = await given.ask?.({ kind: 'question', summary: 'Which colour?', subject: 'colour' });
    return { result: { result_text: JSON.stringify(decision), result_data: null } };
  };
  await runnerOn(before.url, { executors: { autonomous, supports: ['ask'] } });
  const run = await start(before, 'Paint it', { ask: true });
  const [request] = (await ending(before, run)).requests ?? [];
  await before.close();
  const after = await coordinatorIn(home, before.port);
  await ask(after, `/requests/${request?.request_id}/answer`, { answer: 'Blue.' });
  expect(textOf(await ending(after, run))).toBe('{"status":"answered","answer":"Blue."}');
});

test('a run that passes its limit ends with its text, its totals and every event of a burst', async () => {
  const coordinator = await coordinatorIn();
  const totals = {
    usage: { input_tokens: 900, output_tokens: 200, cached_input_tokens: 800, cost_usd: 0.25 },
    warnings: ['A warning.'],
  };
  const autonomous: Executor = async ({ emit, progress, signal }) => {
    for (let index = 0; index < 6000; index++)
      emit({ event_type: 'post_tool', exit_code: index === 7 ? 0.5 : index });
    emit({ event_type: 'message', role: 'assistant', content: [{ type: 'text', text: 'Half done.' }] });
    progress?.(totals);
    await untilAborted(signal);
    return {};
  };
  await runnerOn(coordinator.url, { executors: { autonomous, supports: ['limits'] } });
  const run = await turn(coordinator, 'Go', { max_tokens: 1000 });
  expect(run).toMatchObject({
    ...totals,
    error: expect.stringContaining('max_tokens'),
    result: { result_text: 'Half done.' },
  });
  // One event is no valid one. The others are the message, and the coordinator's start, result and end.
  expect((await ask(coordinator, `/sessions/${run.session_id}/events`)).total_count).toBe(5999 + 4);
});

test('runners that share a home folder differ, and a successor takes the free identity', async () => {
  const coordinator = await coordinatorIn();
  const env = { QUARTERDECK_HOME: temporaryFolder(), RUNNER_PROJECT_DIR: temporaryFolder() };
  const [first, second] = [
    await runnerOn(coordinator.url, {}, env),
    await runnerOn(coordinator.url, {}, env),
  ];
  expect(second.runnerId).not.toBe(first.runnerId);
  await first.close();
  expect((await runnerOn(coordinator.url, {}, env)).runnerId).toBe(first.runnerId);
});
