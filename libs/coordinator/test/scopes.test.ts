import { LOCAL_USER, type Principal } from '@quarterdeck/auth';
import { ON_BEHALF_PREFIX } from '@quarterdeck/coordinator-protocol';
import { expect, it, test } from 'vitest';
import { ROUTE_RULES } from '../src/http/routes.js';
import { authorise } from '../src/http/rules.js';
import { agentFile, writeBlueprints } from './blueprint-files.js';
import { Api, describeOnBothEngines, refusal } from './harness.js';
import { listed, openStream, startTeam } from './team.js';

const lacks = (scope: string): object => ({
  status: 403,
  ...refusal('forbidden', `lacks the scope ${scope}`),
});

test('a route without a rule is refused even to an admin', () => {
  expect(() => authorise(LOCAL_USER, 'GET /new')).toThrow('has no rule');
});

describeOnBothEngines('scopes', ({ start }) => {
  it('has a rule for each route, and holds each kind of caller to it', async () => {
    const { coordinator, admin, alice, machine, member } = await startTeam(start);
    const routes = coordinator.routes.map(({ method, path }) => `${method} ${path}`);
    expect(routes.toSorted()).toEqual(Object.keys(ROUTE_RULES).sort());

    const openTo = async ({ url, token }: Api): Promise<string[]> => {
      const open: string[] = [];
      for (const { method, path } of coordinator.routes) {
        const response = await fetch(`${url}${path.replace(/:\w+/, 'none')}?api_key=${token}`, { method });
        await response.body?.cancel();
        if (response.status !== 403) open.push(`${method} ${path}`);
      }
      return open.sort();
    };
    const matching = (pattern: RegExp): string[] => routes.filter((route) => pattern.test(route)).sort();
    const ofRunners = matching(/ \/runner\/|bind|metadata|POST .*events/);
    const ofClients = routes
      .filter((route) => !ofRunners.includes(route) && route !== 'DELETE /runners/:id')
      .sort();
    await alice.start();
    const agent = alice.as((await (await machine.runner()).begin()).run_token);

    expect(await openTo(admin)).toEqual(routes.toSorted());
    expect(await openTo(alice)).toEqual(ofClients);
    expect(await openTo(agent)).toEqual(ofClients.filter((route) => !/sse|runners|attention/.test(route)));
    expect(await openTo(await member('reader', 'orchestrator:read'))).toEqual(
      ofClients.filter((route) => /^GET|wait|jobs/.test(route)),
    );
    expect(await openTo(await member('todos', 'todo:write'))).toEqual(['GET /caller', 'GET /health']);
    expect(await openTo(machine)).toEqual(
      [...ofRunners, ...matching(/^GET \/(health|caller|(runs|requests|sessions)\/:id)$/)].sort(),
    );
  });

  it('lets a reader look at a worktree, but not merge, publish or discard it', async () => {
    const { alice, machine, member } = await startTeam(start);
    const { session_id } = await alice.start({ worktree: true });
    await (await machine.runner()).beginInWorktree();
    const reader = await member('reader', 'read', 'alice');
    expect((await reader.tryJob({ kind: 'changes', session_id })).status).toBe(201);
    for (const kind of ['merge', 'publish', 'discard'])
      expect(await reader.tryJob({ kind, session_id, session_ids: [session_id] })).toMatchObject(
        lacks('orchestrator:write'),
      );
  });

  it("shows a person only the names of a blueprint's servers", async () => {
    const tracker = { type: 'http', url: 'https://example.com/mcp', headers: { Authorization: 'literal' } };
    const { admin, alice } = await startTeam(start, {
      AGENT_ORCHESTRATOR_AGENTS_DIR: writeBlueprints({
        ...agentFile('lead', {}),
        'agents/lead/agent.mcp.json': { mcpServers: { tracker } },
      }),
    });
    for (const path of ['/agents', '/agents/lead', '/agents/lead?raw=true']) {
      expect(JSON.stringify(await admin.ok('GET', path))).toContain('literal');
      expect(JSON.stringify(await alice.ok('GET', path))).toContain('"mcp_servers":{"tracker":{}}');
    }
  });

  it('shows a runner what it needs of a run, and only while that is active', async () => {
    const { alice, machine } = await startTeam(start);
    const runner = await machine.runner();
    const { session_id, run_id } = await alice.start({ ask: true, title: 'Private' });
    const paths = [`/sessions/${session_id}`, `/runs/${run_id}`];
    const statuses = () => Promise.all(paths.map(async (path) => (await machine.call('GET', path)).status));
    expect(await statuses()).toEqual([404, 404]);

    const run = await runner.begin();
    const request = await runner.ask(run);
    expect(await machine.run(run_id)).toEqual({ run_id, status: 'running' });
    expect(await machine.session(session_id)).toEqual({
      session_id,
      status: 'running',
      executor_session_id: null,
      awaited_session_ids: [],
    });
    const answered = machine.request(request, 60);
    await alice.answer(request, { allow: true });
    expect((await answered).status).toBe('allowed');

    const move = () => machine.call('PATCH', `/sessions/${session_id}/metadata`, { project_dir: '/moved' });
    const binding = { executor_session_id: 'c', hostname: 'h', executor_profile: 'p' };
    for (const reply of [await move(), await machine.call('POST', `/sessions/${session_id}/bind`, binding)]) {
      expect(reply.status).toBe(200);
      expect(JSON.stringify(reply.body)).not.toContain('Private');
    }

    await runner.complete(run);
    expect((await move()).status).toBe(404);
    paths.push(`/requests/${request.request_id}`);
    expect(await statuses()).toEqual([404, 404, 404]);
    expect(await machine.call('DELETE', `/runners/${runner.id}`)).toMatchObject(lacks('admin'));
  });

  it('acts for the user whom an admin names, and audits changes by clients only', async () => {
    const { admin, alice, bob, machine, auditLines, context } = await startTeam(start);
    const user: Principal = { name: 'alice-phone', owner: 'alice', scopes: ['write'] };
    await admin.start({ session_id: 'operators' });
    await admin.onBehalfOf(user).start({ session_id: 'hers', parameters: { prompt: 'A private prompt' } });
    expect(await listed(alice)).toEqual([['hers'], 1]);
    const prefixed = new Api(admin.url + ON_BEHALF_PREFIX, admin.token);
    expect(await listed(prefixed.onBehalfOf(user))).toEqual([['hers'], 1]);
    expect(await prefixed.call('GET', '/sessions')).toMatchObject(
      refusal('invalid_input', 'must name its user'),
    );
    expect(await bob.onBehalfOf(user).call('GET', '/sessions')).toMatchObject(
      refusal('forbidden', 'on behalf'),
    );
    expect(await admin.onBehalfOf({ ...user, scopes: ['read'] }).tryStart()).toMatchObject(
      lacks('orchestrator:write'),
    );

    const runner = await machine.runner();
    await runner.complete(await runner.begin());
    await alice.wait(['hers'], { timeout_seconds: 0 });
    await alice.createJob({ kind: 'list', runner_id: runner.id });
    await alice.createJob({ kind: 'discard', session_id: 'hers' });
    await machine.ok('DELETE', `/runners/${runner.id}?self=true`);
    await bob.call('DELETE', '/sessions/hers');
    await context.logger.flush();
    expect(auditLines).toMatchObject([
      { caller: 'shared-token', method: 'POST', route: '/runs', status: 201 },
      { caller: 'alice-phone', via: 'shared-token', action: 'start_session', id: 'hers', status: 201 },
      { caller: 'alice-phone', route: '/runs', status: 403 },
      { caller: 'alice', route: '/jobs', action: 'discard', id: 'hers', status: 201 },
      { caller: 'bob', method: 'DELETE', route: '/sessions/:id', id: 'hers', status: 404 },
    ]);
    expect(JSON.stringify(auditLines)).not.toContain('private prompt');
  });

  it('ends the streams and long polls of a revoked token within five seconds', async () => {
    const { alice, bob, machine, tokens } = await startTeam(start, { RUNNER_POLL_TIMEOUT: '60' });
    const runner = await machine.runner();
    const { session_id } = await alice.start({ ask: true, worktree: true });
    const run = await runner.beginInWorktree();
    const request = await runner.ask(run);
    const job = await alice.createJob({ kind: 'changes', session_id });
    await runner.beginJob();
    const polls = [
      alice.call('GET', `/runs/${run.run_id}?wait=60&ignore_requests=true`),
      alice.call('GET', `/requests/${request.request_id}?wait=60`),
      alice.call('GET', `/jobs/${job.job_id}?wait=60`),
      alice.call('POST', '/sessions/wait', {
        session_ids: [session_id],
        timeout_seconds: 60,
        ignore_requests: true,
      }),
      machine.call('GET', `/runner/runs?runner_id=${runner.id}`),
    ];
    const [hers, his] = [await openStream(alice), await openStream(bob)];

    const revokedAt = performance.now();
    await tokens.revoke('alice');
    await tokens.revoke('machine');
    for (const poll of polls) expect(await poll).toMatchObject(refusal('authentication', 'revoked'));
    await expect.poll(() => hers.hasEnded).toBe(true);
    expect(performance.now() - revokedAt).toBeLessThan(5000);
    expect(his.hasEnded).toBe(false);
  });
});
