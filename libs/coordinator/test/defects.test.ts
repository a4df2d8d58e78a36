// Where other coordinators of this protocol go wrong. What is the facade's or the runner's part is tested there.
import { expect, test } from 'vitest';
import { agentFile, writeBlueprints } from './blueprint-files.js';
import { type Api, describeOnBothEngines, FakeRunner } from './harness.js';

const childOf = ({ session_id }: { session_id: string }) => ({
  parent_session_id: session_id,
  execution_mode: 'async_callback',
});
const statusOf = async (api: Api, { session_id }: { session_id: string }) =>
  (await api.ok('GET', `/sessions/${session_id}/status`)).status;
const resultOf = (api: Api, { session_id }: { session_id: string }) =>
  api.call('GET', `/sessions/${session_id}/result`);

describeOnBothEngines('the coordinator', (engine) => {
  async function open(env: Record<string, string> = {}) {
    const agentsDir = writeBlueprints({
      ...agentFile('lead'),
      'agents/lead/agent.system-prompt.md': 'Team ${scope.team}, key ${env.TEAM_KEY}, $5',
      ...agentFile('retired'),
      'agents/retired/.disabled': '',
      ...agentFile('dangling'),
      'agents/dangling/agent.mcp.json': { mcpServers: { docs: { ref: 'gone' } } },
    });
    const started = await engine.start({ AGENT_ORCHESTRATOR_AGENTS_DIR: agentsDir, ...env });
    return { ...started, runner: await started.api.runner() };
  }

  test("never shows an earlier turn's status or result after a resume", async () => {
    const { api, runner } = await open();
    const session = await api.start();
    await runner.complete(await runner.begin(), 'First');
    await api.resume(session.session_id);
    expect([await statusOf(api, session), (await resultOf(api, session)).status]).toEqual(['pending', 400]);
    await runner.report(await runner.begin(), 'completed');
    expect([await statusOf(api, session), (await resultOf(api, session)).status]).toEqual(['finished', 404]);
  });

  test('treats an idle session as done', async () => {
    const { api, runner } = await open();
    const session = await api.start();
    await runner.complete(await runner.begin(), 'Answer', { session_status: 'idle' });
    const wait = { session_ids: [session.session_id], timeout_seconds: 600 };
    expect(await api.ok('POST', '/sessions/wait', wait)).toMatchObject({ sessions: [{ status: 'idle' }] });
    expect((await resultOf(api, session)).body).toMatchObject({ result_text: 'Answer' });
  });

  test("lets an agent list and delete only its own sessions, and nobody delete one that's at work", async () => {
    const { api, runner } = await open();
    const caller = await api.start();
    const agent = api.as((await runner.begin()).run_token);
    const [own, foreign] = [await agent.start(), await api.start()];
    expect(await agent.ok('GET', '/sessions')).toMatchObject({ sessions: [{ session_id: own.session_id }] });
    expect((await agent.call('DELETE', `/sessions/${foreign.session_id}`)).status).toBe(404);
    expect((await api.call('DELETE', `/sessions/${caller.session_id}`)).status).toBe(409);
    expect((await agent.call('DELETE', `/sessions/${own.session_id}`)).status).toBe(200);
  });

  test('tells the runner to stop a resumed turn', async () => {
    const { api, runner } = await open();
    const { session_id } = await api.start();
    await runner.complete(await runner.begin());
    const { run_id } = await api.resume(session_id);
    await runner.begin();
    expect(await api.ok('POST', `/sessions/${session_id}/stop`)).toMatchObject({
      run_id,
      status: 'stopping',
    });
    expect(await runner.poll()).toEqual({ stop_sessions: [session_id] });
    await runner.report({ run_id }, 'stopped');
    expect((await api.run(run_id)).status).toBe('stopped');
  });

  test('refuses an unknown parent and goes on working', async () => {
    const { api } = await open();
    expect(await api.tryStart({ parent_session_id: 'ses_gone' })).toMatchObject({
      status: 404,
      body: { detail: expect.stringContaining('ses_gone') },
    });
    expect((await api.tryStart()).status).toBe(201);
  });

  test.each(['nobody', 'retired'])('refuses the agent "%s" and names the valid ones', async (agent_name) => {
    const { api } = await open();
    expect(await api.tryStart({ agent_name })).toMatchObject({
      status: 400,
      body: { detail: { message: expect.stringMatching(/Available: (lead, dangling|dangling, lead)\./) } },
    });
  });

  test('keeps nothing of a start that is refused for its MCP servers', async () => {
    const { api } = await open();
    const session = { session_id: 'ses_mine' };
    expect((await api.tryStart({ ...session, agent_name: 'dangling' })).status).toBe(400);
    expect([await statusOf(api, session), await api.runs()]).toEqual(['not_existent', []]);
    expect([(await api.tryStart(session)).status, (await api.tryStart(session)).status]).toEqual([201, 409]);
  });

  test("takes only the claimer's report, and keeps a final state", async () => {
    const { api, runner } = await open();
    const other = await api.runner({ hostname: 'host-b' });
    await api.start();
    const run = await runner.begin();
    expect((await other.report(run, 'completed')).status).toBe(409);
    expect((await runner.report(run, 'failed', { error: 'Crashed' })).status).toBe(200);
    expect((await runner.report(run, 'completed')).status).toBe(409);
    expect(await api.run(run.run_id)).toMatchObject({ status: 'failed', error: 'Crashed' });
    expect(await statusOf(api, run)).toBe('failed');
  });

  test('fails the run of a runner that has gone silent', async () => {
    const { api, runner, another } = await open();
    await api.start();
    const run = await runner.begin();
    // Only now do the short deadlines begin, so a slow machine cannot miss them while setting up.
    await another({ RUNNER_REMOVE_THRESHOLD: '0.3' });
    expect(await api.run(run.run_id, 50)).toMatchObject({
      status: 'failed',
      error: expect.stringMatching(/died/),
    });
    expect(await statusOf(api, run)).toBe('failed');
  });

  test('fails the session of a run that nobody claims, and calls its parent back', async () => {
    const { api, runner } = await open({ RUN_NO_MATCH_TIMEOUT: '0.3' });
    const parent = await api.start();
    await runner.complete(await runner.begin());
    const child = await api.start({ ...childOf(parent), additional_demands: { tags: ['gpu'] } });
    const callback = await runner.claim();
    expect(callback.session_id).toBe(parent.session_id);
    expect(callback.parameters.prompt).toMatch(
      new RegExp(`session="${child.session_id}" status="failed".*gpu`, 's'),
    );
    expect([(await api.run(child.run_id)).status, await statusOf(api, child)]).toEqual(['failed', 'failed']);
  });

  test('keeps held callbacks, runners and the order of the queue through a restart', async () => {
    const { api, runner, coordinator, another } = await open();
    const parent = await api.start();
    await runner.begin();
    await api.start(childOf(parent));
    await runner.complete(await runner.begin(), 'Held answer');
    const queued = [await api.start(), await api.start()];
    await coordinator.close();

    const sameRunner = new FakeRunner((await another()).api, runner.id);
    await sameRunner.complete(parent);
    expect([await sameRunner.begin(), await sameRunner.begin(), await sameRunner.begin()]).toMatchObject([
      ...queued.map(({ run_id }) => ({ run_id })),
      { session_id: parent.session_id, parameters: { prompt: expect.stringContaining('Held answer') } },
    ]);
  });

  test("gives a callback's resume the blueprint and the scope", async () => {
    const { api, runner } = await open({ TEAM_KEY: 'k' });
    const parent = await api.start({ agent_name: 'lead', scope: { team: 'blue' } });
    await runner.complete(await runner.begin());
    await api.start(childOf(parent));
    await runner.complete(await runner.begin());
    expect(await runner.claim()).toMatchObject({
      session_id: parent.session_id,
      scope: { team: 'blue' },
      resolved_agent_blueprint: { name: 'lead', system_prompt: 'Team blue, key k, $5' },
    });
  });

  test("fills a resume's placeholders with the parameters of the start", async () => {
    const agentsDir = writeBlueprints({
      ...agentFile('writer', { parameters_schema: { required: ['topic'] } }),
      'agents/writer/agent.system-prompt.md': 'About ${params.topic}',
    });
    const { api, runner } = await open({ AGENT_ORCHESTRATOR_AGENTS_DIR: agentsDir });
    const { session_id } = await api.start({ agent_name: 'writer', parameters: { topic: 'tides' } });
    await runner.complete(await runner.begin());
    await api.resume(session_id);
    expect((await runner.claim()).resolved_agent_blueprint?.system_prompt).toBe('About tides');
  });

  test("holds a busy session's resume back, then hands it over with the conversation's id", async () => {
    const { api, runner } = await open();
    const { session_id } = await api.start();
    const first = await runner.begin();
    const binding = { executor_session_id: 'talk-1', hostname: 'host-a', executor_profile: 'default' };
    await api.ok('POST', `/sessions/${session_id}/bind`, binding);
    const { run_id } = await api.resume(session_id);
    expect(await runner.poll()).toBeNull();
    await runner.complete(first);
    expect(await runner.claim()).toMatchObject({ run_id, executor_session_id: 'talk-1' });
  });

  test('names the session when a wait for its run ends early', async () => {
    const { api } = await open();
    const { run_id, session_id } = await api.start();
    expect(await api.run(run_id, 0.05)).toMatchObject({ session_id, status: 'pending' });
  });
});
