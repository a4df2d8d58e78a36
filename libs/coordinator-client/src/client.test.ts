import { API_LEVEL_HEADER, COORDINATOR_HEADER, newId } from '@quarterdeck/coordinator-protocol';
import { serveHandlers } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { afterAll, beforeEach, expect, onTestFinished, test } from 'vitest';
import { CoordinatorClient, fixedToken, replyStatusOf } from './index.js';

const backend = await serveHandlers();
const client = new CoordinatorClient({ url: backend.url, timeoutMs: 20_000, credentials: fixedToken('t') });
const answer = (status, body) => backend.use(http.all('*', () => HttpResponse.json(body, { status })));
const start = () => client.createRun({ type: 'start_session', parameters: {} });
beforeEach(() => backend.reset());
afterAll(() => Promise.all([client.close(), backend.close()]));

test.each([
  [
    400,
    {
      error: 'parameter_validation_failed',
      message: 'No',
      validation_errors: [{ path: '$.n', message: 'too low' }],
      parameters_schema: { required: ['n'] },
    },
    'invalid_input',
    '$.n: too low',
    '{"required":["n"]}',
  ],
  [
    400,
    { error: 'procedural_agent_no_resume', message: 'Stateless' },
    'invalid_input',
    'Stateless',
    'new session',
  ],
  [400, { error: 'script_not_found', message: 'No script' }, 'not_configured', 'No script', 'blueprint'],
  [400, { error: 'unknown_agent', message: 'No "x"' }, 'not_found', 'No "x"', 'list_agent_blueprints'],
  [409, { error: 'limit_exceeded', message: 'Too deep' }, 'limit_exceeded', 'Too deep', 'limit'],
  [
    400,
    { error: 'not_configured', message: 'No agent', hint: 'Set it' },
    'not_configured',
    'No agent',
    'Set it',
  ],
  [403, { error: 'forbidden', message: 'Not yours' }, 'forbidden', 'Not yours', 'started'],
  [409, { error: 'novel', message: 'Busy', hint: 'Later' }, 'conflict', 'Busy', 'Later'],
  [400, { error: 'novel', message: 'Odd' }, 'invalid_input', 'Odd', 'Correct'],
  [422, [{ loc: ['body', 'type'], msg: 'Required' }], 'invalid_input', 'body.type: Required', 'Correct'],
  [422, 'Capability missing', 'not_configured', 'Capability missing', 'blueprint'],
  [403, 'Expired', 'authentication', 'Expired', 'AGENT_ORCHESTRATOR_TOKEN'],
  [409, 'In use', 'conflict', 'In use', 'status'],
  [302, undefined, 'upstream', '302', 'AGENT_ORCHESTRATOR_API_URL'],
  [500, undefined, 'upstream', '500', 'log'],
  [503, undefined, 'unavailable', '503', 'again'],
])('explains a %i and does not send the run again', async (status, detail, code, message, hint) => {
  answer(status, { detail });
  await expect(start()).rejects.toMatchObject({
    code,
    message: expect.stringContaining(message),
    hint: expect.stringContaining(hint),
  });
  expect(backend.requests).toHaveLength(1);
});

test.each([
  [400, { code: 'not_found', reason: 'novel' }, { code: 'not_found', hint: 'Do this', reason: 'novel' }],
  [500, { code: 'internal' }, { code: 'upstream', hint: 'Do this' }],
  [403, { code: 'authentication' }, { hint: expect.stringContaining('AGENT_ORCHESTRATOR_TOKEN') }],
  [401, { code: 'authentication', reason: 'unknown_runner' }, { hint: 'Do this' }],
])("takes the error of a %i from our own coordinator's words", async (status, stated, expected) => {
  const body = { detail: 'Other words', error: { message: 'The cause', hint: 'Do this', ...stated } };
  backend.use(http.all('*', () => HttpResponse.json(body, { status })));
  const error = await start().catch((thrown) => thrown);
  expect(error).toMatchObject({ message: expect.stringContaining('The cause'), ...expected });
  expect(replyStatusOf(error)).toBe(status);
});

test("a coordinator's full disk keeps its repair, however often it is met", async () => {
  const error = {
    code: 'unavailable',
    reason: 'database_unwritable',
    message: 'Full',
    hint: 'Free some space',
  };
  backend.use(http.all('*', () => HttpResponse.json({ detail: 'Full', error }, { status: 503 })));
  for (let call = 0; call < 7; call++)
    await expect(client.listSessions()).rejects.toMatchObject({ hint: 'Free some space', retryable: true });
  expect(backend.requests).toHaveLength(7);
});

test('a job is held for its wait, and a runner that is away is no outage of the coordinator', async () => {
  const request = { kind: 'merge', session_ids: ['s'] };
  answer(201, { job: { job_id: 'job_1', request, status: 'running', hostname: 'h' } });
  const job = await client.createJob(request, 5);
  expect(job).toMatchObject({ status: 'running', request: { dry_run: false }, result: null });
  expect(await client.getJob('job_1', 7)).toEqual(job);
  expect(backend.requests).toEqual(['POST /jobs?wait=5', 'GET /jobs/job_1?wait=7']);
  answer(404, { detail: 'Job not found' });
  expect(await client.getJob('job_1', 0)).toBeUndefined();

  backend.reset();
  const error = { code: 'unavailable', reason: 'runner_away', message: 'None on h', hint: 'Start one' };
  answer(503, { detail: 'None on h', error });
  for (let call = 0; call < 7; call++)
    await expect(client.createJob(request, 0)).rejects.toMatchObject({
      reason: 'runner_away',
      hint: 'Start one',
    });
  expect(backend.requests).toHaveLength(7);
});

test('what does not exist is undefined, but a 404 from another kind of server is an error', async () => {
  answer(404, { detail: 'Not found' });
  expect(
    await Promise.all([
      client.getSession('x'),
      client.getRun('x'),
      client.getBlueprint('x'),
      client.listEvents('x'),
      client.deleteSession('x'),
    ]),
  ).toEqual([undefined, undefined, undefined, undefined, false]);
  answer(404, 'nginx');
  await expect(client.getSession('x')).rejects.toMatchObject({ code: 'upstream' });
});

test('a result that is not ready is undefined; other failures are not hidden', async () => {
  answer(400, { detail: 'Not yet' });
  expect(await client.getResult('x')).toBeUndefined();
  answer(401, { detail: 'Who?' });
  await expect(client.getResult('x')).rejects.toMatchObject({ code: 'authentication' });
});

test('an id stays one path segment', async () => {
  answer(404, { detail: 'Not found' });
  for (const id of ['', '..', 'a/result', 'a?b#c']) await client.getSession(id);
  expect(backend.requests).toEqual(['GET /sessions/a%3Fb%23c']);
});

test("gives one session's runs oldest first, whatever the coordinator's order", async () => {
  const run = (run_id, session_id, day) => ({
    run_id,
    session_id,
    type: 'start_session',
    status: 'pending',
    created_at: `2026-01-0${day}T00:00:00+00:00`,
  });
  answer(200, { runs: [run('c', 's', 3), run('b', 'other', 2), run('a', 's', 1)] });
  expect((await client.listRuns({ sessionId: 's' })).map((found) => found.run_id)).toEqual(['a', 'c']);
});

test('reads the lists, and names the field that is not as expected', async () => {
  answer(200, { status: 'healthy', sessions: [], runners: [{ runner_id: 'r' }] });
  expect([await client.health(), await client.listSessions(), await client.listRunners()]).toMatchObject([
    'healthy',
    [],
    [{ runner_id: 'r' }],
  ]);
  answer(200, [{ name: 1 }]);
  await expect(client.listBlueprints(['a', 'b'])).rejects.toThrow('an unexpected "0.name"');
  expect(backend.requests.at(-1)).toBe('GET /agents?tags=a%2Cb');
});

test('new ids have the wire format', () => {
  expect(newId('ses')).toMatch(/^ses_[0-9a-f]{12}$/);
});

test('a run with an idempotency key is sent again when its reply is lost', async () => {
  const accepted = { run_id: 'r', session_id: 's', status: 'pending', replayed: true };
  answer(201, accepted);
  backend.use(http.post('*', () => HttpResponse.error(), { once: true }));
  expect(await client.createRun({ type: 'start_session', parameters: {}, idempotency_key: 'k' })).toEqual(
    accepted,
  );
  expect(backend.requests).toEqual(['POST /runs', 'POST /runs']);
});

test('knows our own coordinator by its latest success, for which it asks only once', async () => {
  const fresh = new CoordinatorClient({ url: backend.url, timeoutMs: 20_000 });
  onTestFinished(() => fresh.close());
  const headers = { [COORDINATOR_HEADER]: '1.0.0' };
  backend.use(http.all('*', () => HttpResponse.json({ status: 'healthy' }, { headers })));
  expect([await fresh.isOurs(), await fresh.isOurs(), backend.requests]).toEqual([
    true,
    true,
    ['GET /health'],
  ]);
  answer(404, { detail: 'From a proxy' });
  await fresh.getRun('x');
  expect(await fresh.isOurs()).toBe(true);
  answer(200, { status: 'healthy' });
  await fresh.health();
  expect(await fresh.isOurs()).toBe(false);
});

test("a run token replaces the client's own, for that copy only", async () => {
  backend.use(
    http.all('*', ({ request }) => HttpResponse.json({ status: request.headers.get('authorization') })),
  );
  expect([await client.withRunToken('qdr_1').health(), await client.health()]).toEqual([
    'Bearer qdr_1',
    'Bearer t',
  ]);
});

test('asks our own coordinator to wait, page and stop', async () => {
  const run = { run_id: 'r', session_id: 's', type: 'start_session', status: 'running', created_at: 'now' };
  answer(200, { ...run, sessions: [], events: [], total_count: 7, stopped_session_ids: ['s'] });
  expect([
    await client.waitForRun('r', 1.5),
    await client.waitForSessions({ session_ids: ['s'], timeout_seconds: 1 }),
    await client.pageSessions({ agent_name: 'a&b', limit: 2, offset: 4 }),
    await client.pageEvents('s', { limit: 2, offset: 4 }),
    await client.stopSession('s', { descendants: true }),
  ]).toMatchObject([run, [], { total_count: 7 }, { total_count: 7 }, ['s']]);
  expect(backend.requests).toEqual([
    'GET /runs/r?wait=1.5',
    'POST /sessions/wait',
    'GET /sessions?agent_name=a%26b&limit=2&offset=4',
    'GET /sessions/s/events?limit=2&offset=4',
    'POST /sessions/s/stop',
  ]);
});

test.each([
  [{}, 0],
  [{ [COORDINATOR_HEADER]: '1.0.0' }, 1],
  [{ [COORDINATOR_HEADER]: '1.0.0', [API_LEVEL_HEADER]: 'soon' }, 1],
  [{ [COORDINATOR_HEADER]: '1.0.0', [API_LEVEL_HEADER]: '2' }, 2],
])('the headers %j mean API level %i', async (headers, level) => {
  backend.use(http.all('*', () => HttpResponse.json({ status: 'healthy' }, { headers })));
  await client.health();
  expect(await client.apiLevel()).toBe(level);
});

test('reads and answers a request, and never sends an answer twice', async () => {
  const ids = { request_id: 'q', session_id: 's', run_id: 'r' };
  const request = { ...ids, kind: 'question', summary: '?', status: 'open', created_at: '', expires_at: '' };
  answer(200, { request });
  expect([await client.getRequest('q'), await client.answerRequest('q', { answer: 'a' })]).toMatchObject([
    request,
    request,
  ]);
  answer(503, {});
  await expect(client.answerRequest('q', { allow: false })).rejects.toMatchObject({ code: 'unavailable' });
  expect(backend.requests).toEqual(['GET /requests/q', 'POST /requests/q/answer', 'POST /requests/q/answer']);
});
