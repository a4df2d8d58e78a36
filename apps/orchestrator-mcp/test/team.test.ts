import { ON_BEHALF_HEADER } from '@quarterdeck/auth';
import { TokenStore } from '@quarterdeck/auth/tokens';
import { Settings } from '@quarterdeck/base';
import { connect, connectTo, openServer } from '@quarterdeck/contract-suite';
import { API_LEVEL_HEADER, COORDINATOR_HEADER } from '@quarterdeck/coordinator-protocol';
import { newRepository, serveHandlers } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { expect, onTestFinished, test } from 'vitest';
import { server } from '../src/server.js';
import { startCoordinator } from './coordinator.js';
import { newHome } from './home.js';
import { startOwnCoordinator } from './own-coordinator.js';

const ALICE = { principal: { name: 'alice', owner: 'alice', scopes: ['write'] } };
const DELEGATES = 'call orchestrator start_agent_session {"prompt":"say from the child"}';
const ASKS = 'ask {"kind":"execute","title":"git push","rawInput":{"command":"git push"}}\nwrite b.txt a';
const QUEUED = { prompt: 'Work', mode: 'async_poll' };

async function tokenFor({ env }, name, scope) {
  const store = await TokenStore.open(new Settings({ program: 'test', env, findDotenv: false }));
  const { token } = await store.create({ name, owner: name, scopes: [scope], expires_at: null });
  await store.close();
  return token;
}

/** The built server over HTTP, with a client for the operator and for each of two people. */
async function serveTeam(home, env = {}) {
  const operator = await connect('orchestrator-mcp', { transport: 'http', env: { ...home.env, ...env } });
  onTestFinished(operator.close);
  const person = async (name, headers = {}) => {
    const token = await tokenFor(home, name, 'orchestrator:write');
    const session = await connectTo(operator.url, {
      headers: { authorization: `Bearer ${token}`, ...headers },
    });
    onTestFinished(session.close);
    return session;
  };
  return { operator, person, alice: await person('alice'), bob: await person('bob') };
}

const sessionsOf = async ({ call }) => (await call('list_agent_sessions')).data.sessions;

function facadeOn(urls, env = {}) {
  const facade = openServer(server, { AGENT_ORCHESTRATOR_API_URL: urls.join(','), ...env });
  onTestFinished(facade.close);
  return facade;
}

/** Stands for a coordinator at API level 3, and notes each path that it served. */
async function startOlder() {
  const served = [];
  const headers = { [COORDINATOR_HEADER]: '1', [API_LEVEL_HEADER]: '3' };
  const handler = http.all('*', ({ request }) => {
    const { pathname } = new URL(request.url);
    if (!['/health', '/sessions', '/runs'].includes(pathname))
      return HttpResponse.json({ detail: 'Not Found' }, { status: 404, headers });
    served.push(pathname);
    return HttpResponse.json({ status: 'healthy', sessions: [], total_count: 0 }, { headers });
  });
  const older = await serveHandlers(handler);
  onTestFinished(() => older.close());
  return { url: older.url, served, handler };
}

test("two people share the local coordinator, and neither meets the other's work", async () => {
  const home = newHome();
  await home.serve();
  const { operator, alice, bob, person } = await serveTeam(home);
  const work = {
    prompt: 'write new.txt hello\nsay done',
    worktree: true,
    project_dir: newRepository(),
    idempotency_key: 'nightly',
  };
  const { session_id } = (await alice.call('start_agent_session', work)).data;
  const his = (await bob.call('start_agent_session', work)).data;
  expect(his.result_text).toBe('done');
  expect(his.session_id).not.toBe(session_id);
  expect((await alice.call('start_agent_session', work)).data.session_id).toBe(session_id);

  const one = { session_id };
  const many = { session_ids: [session_id] };
  for (const [tool, args] of Object.entries({
    get_agent_session_result: one,
    get_agent_session_events: one,
    get_agent_session_changes: one,
    publish_agent_session: one,
    stop_agent_session: one,
    resume_agent_session: { ...one, prompt: 'say more' },
    wait_for_agent_sessions: many,
    merge_agent_sessions: many,
    discard_agent_sessions: many,
    list_agent_sessions: { descendants_of: session_id },
  }))
    expect((await bob.call(tool, args)).error?.code, tool).toBe('not_found');
  expect((await bob.call('get_agent_session_status', one)).data.status).toBe('not_existent');
  const asHerAgent = await person('carol', { 'x-agent-session-id': session_id });
  expect((await asHerAgent.call('start_agent_session', QUEUED)).error.code).toBe('not_found');
  expect((await asHerAgent.call('delete_all_agent_sessions')).error.code).toBe('not_found');
  const completion = {
    ref: { type: 'ref/prompt', name: 'review_session' },
    argument: { name: 'session_id', value: '' },
  };
  expect((await alice.client.complete(completion)).completion.values).toEqual([session_id]);
  expect((await bob.client.complete(completion)).completion.values).toEqual([his.session_id]);
  expect((await sessionsOf(operator)).map(({ owner }) => owner)).toEqual(['bob', 'alice']);

  expect((await alice.call('delete_all_agent_sessions')).message).toContain(
    'all your sessions: 1 at present',
  );
  expect((await alice.call('delete_all_agent_sessions', { confirm: true })).data.deleted_count).toBe(1);
  expect(await sessionsOf(bob)).toMatchObject([{ session_id: his.session_id }]);
  expect((await bob.call('discard_agent_sessions')).data.leftovers).toEqual([]);
  expect((await bob.call('discard_agent_sessions', many)).error.code).toBe('not_found');
  expect((await alice.call('discard_agent_sessions')).data.leftovers).toMatchObject([one]);
  expect((await alice.call('discard_agent_sessions', many)).data.results[0].ref).toContain(session_id);
}, 60_000);

test('a runner with only its scope serves people who use their own tokens on stdio', async () => {
  const home = newHome();
  const { url } = await home.begin(['coordinator', '--port', '0']).logLine('listening');
  const envOf = async (name, scope) => ({
    AGENT_ORCHESTRATOR_API_URL: url,
    AGENT_ORCHESTRATOR_TOKEN: await tokenFor(home, name, scope),
  });
  const machine = await envOf('machine', 'runner');
  expect(await home.cli(['doctor'], machine)).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("a runner's"),
  });
  const runner = home.begin(['runner'], machine);
  await runner.logLine('The runner is ready');
  const alice = home.open(await envOf('alice', 'write'));
  const bob = home.open(await envOf('bob', 'write'));

  const lead = await alice.call('start_agent_session', {
    agent_name: 'general',
    prompt: DELEGATES,
    idempotency_key: 'nightly',
  });
  expect(lead.data.result_text).toContain('from the child');
  expect((await sessionsOf(alice)).map(({ owner }) => owner)).toEqual(['alice', 'alice']);

  const asking = {
    prompt: ASKS,
    ask: true,
    worktree: true,
    check: 'true',
    project_dir: newRepository(),
    idempotency_key: 'nightly',
  };
  const { session_id, requests } = (await bob.call('start_agent_session', asking)).data;
  const answer = { request_id: requests[0].request_id, allow: true };
  expect((await alice.call('answer_agent_request', answer)).error.code).toBe('not_found');
  await bob.call('answer_agent_request', answer);
  const result = await bob.call('get_agent_session_result', { session_id, timeout_seconds: 20 });
  expect(result).toMatchObject({ status: 'ok', data: { check: { passed: true } } });
  expect(
    (await bob.call('resume_agent_session', { session_id, prompt: 'write b.txt b\nsay again' })).data
      .result_text,
  ).toBe('again');
  expect((await bob.call('get_agent_session_changes', { session_id })).data.files).toMatchObject([
    { path: 'b.txt' },
  ]);

  expect(await runner.stop()).toBe(0);
  expect(runner.output.stderr).not.toContain('lacks the scope');
  expect((await bob.call('discard_agent_sessions')).message).toContain('No runner is registered');
}, 60_000);

test("the coordinator is sent the facade's token and the user's name, never the user's token", async () => {
  const coordinator = await startOwnCoordinator({}, 'token-of-the-facade');
  onTestFinished(coordinator.close);
  const seen = [];
  const relay = await serveHandlers(
    http.all('*', ({ request }) => {
      const { pathname, search } = new URL(request.url);
      const headers = Object.fromEntries(
        [...request.headers].filter(([name]) => /^(authorization|x-)/.test(name)),
      );
      if (pathname.endsWith('/sessions')) seen.push(headers);
      return fetch(coordinator.url + pathname + search, { headers });
    }),
  );
  onTestFinished(() => relay.close());
  const env = { AGENT_ORCHESTRATOR_API_URL: relay.url, AGENT_ORCHESTRATOR_TOKEN: 'token-of-the-facade' };
  const { operator, alice } = await serveTeam(newHome(), env);
  await sessionsOf(alice);
  await sessionsOf(operator);
  const authorization = 'Bearer token-of-the-facade';
  expect(seen).toEqual([{ authorization, [ON_BEHALF_HEADER]: expect.any(String) }, { authorization }]);
  expect(JSON.parse(Buffer.from(seen[0][ON_BEHALF_HEADER], 'base64url'))).toEqual({
    name: 'alice',
    owner: 'alice',
    scopes: ['orchestrator:write'],
  });
});

test("a named admin who has the operator's data is named to the coordinator too", async () => {
  const home = newHome();
  const { url } = await home.begin(['coordinator', '--port', '0']).logLine('listening');
  const { call } = facadeOn([url], { AGENT_ORCHESTRATOR_TOKEN: await tokenFor(home, 'facade', 'admin') });
  const boss = { principal: { name: 'boss', owner: 'operator', scopes: ['admin'] } };
  await call('start_agent_session', QUEUED, boss);
  await call('start_agent_session', QUEUED);
  expect((await sessionsOf({ call })).map(({ owner }) => owner)).toEqual(['facade', 'operator']);
});

test('a coordinator that knows no owners serves only an admin', async () => {
  const upstream = await startCoordinator();
  onTestFinished(() => upstream.close());
  const older = await startOlder();
  for (const [{ url }, repair] of [
    [upstream, "Use Quarterdeck's"],
    [older, 'Restart'],
  ]) {
    const { call } = facadeOn([url]);
    const refusal = { code: 'not_configured', hint: expect.stringContaining(repair) };
    expect((await call('start_agent_session', QUEUED, ALICE)).error).toMatchObject(refusal);
    expect((await call('list_agent_sessions', {}, ALICE)).error).toMatchObject(refusal);
    const admin = { principal: { name: 'carol', owner: 'carol', scopes: ['admin'] } };
    expect((await call('list_agent_sessions', {}, admin)).status).toBe('ok');
  }
  expect(upstream.bodies).toEqual([]);
  expect(older.served.filter((path) => path !== '/health')).toEqual(['/sessions']);
});

test('of several coordinators a person gets one that knows owners, and never falls back to an older one', async () => {
  const [older, newer] = [await startOlder(), await startOwnCoordinator()];
  onTestFinished(newer.close);
  const { call } = facadeOn([older.url, newer.url]);
  expect((await call('start_agent_session', QUEUED, ALICE)).status).toBe('ok');
  expect((await newer.send('/sessions')).sessions).toMatchObject([{ owner: 'alice' }]);
  await newer.close();
  expect((await call('list_agent_sessions', {}, ALICE)).error.code).toBe('unavailable');
  expect((await call('list_agent_sessions')).status).toBe('ok');
  expect((await call('list_agent_sessions', {}, ALICE)).error.code).toBe('not_configured');
  expect(older.served.filter((path) => path !== '/health')).toEqual(['/sessions']);
});

test('an older coordinator that takes over the address between two calls does nothing for a person', async () => {
  const older = await startOlder();
  const headers = { [COORDINATOR_HEADER]: '1', [API_LEVEL_HEADER]: '4' };
  const address = await serveHandlers(
    http.all('*', () => HttpResponse.json({ status: 'healthy', sessions: [], total_count: 0 }, { headers })),
  );
  onTestFinished(() => address.close());
  const { call } = facadeOn([address.url]);
  expect((await call('list_agent_sessions', {}, ALICE)).status).toBe('ok');
  address.use(older.handler);
  expect((await call('start_agent_session', QUEUED, ALICE)).error.code).toBe('not_configured');
  expect(older.served).toEqual([]);
});
