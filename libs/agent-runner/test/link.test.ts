import { untilAborted } from '@quarterdeck/base';
import { type JsonObject, MAX_SUMMARY_LENGTH } from '@quarterdeck/coordinator-protocol';
import { http, HttpResponse } from 'msw';
import { describe, expect, test } from 'vitest';
import type { Executor, TurnContext } from '../src/executor.js';
import type { Executors } from '../src/turn/executors.js';
import { type StubCoordinator, stubCoordinator } from './stub-coordinator.js';
import { runnerOn } from './support.js';

const status = (code: number): Response => HttpResponse.json({ detail: 'No.' }, { status: code });
const say = (text: string) => ({
  event_type: 'message',
  role: 'assistant',
  content: [{ type: 'text', text }],
});
const usage = (input_tokens: number) => ({
  input_tokens,
  output_tokens: 1,
  cached_input_tokens: 1,
  cost_usd: 0.5,
});
const PERMISSION = { kind: 'permission', summary: 'Run npm test', subject: 'digest' } as const;

async function offerTo(
  coordinator: StubCoordinator,
  autonomous: Executor,
  fields = {},
  supports?: Executors['supports'],
) {
  const runner = await runnerOn(coordinator.url, { executors: { autonomous, supports } });
  const run = coordinator.offer(fields);
  return { runner, run, report: async () => (await coordinator.reportOf(run)).body };
}

describe('asking', () => {
  /** A coordinator whose requests are open until `read` says otherwise. */
  async function withRequests(read: () => JsonObject | Response = () => ({}), lifetimeMs = 600_000) {
    const coordinator = await stubCoordinator({ level: 2 });
    const times = { created_at: new Date(0).toISOString(), expires_at: new Date(lifetimeMs).toISOString() };
    const reply = (fields: JsonObject): Response =>
      HttpResponse.json({
        request: { ...PERMISSION, ...times, session_id: 's', run_id: 'r', status: 'open', ...fields },
      });
    coordinator.use(
      http.post('*/requests', async ({ request }) => {
        const body = (await request.json()) as JsonObject;
        coordinator.posts.push({ route: 'requests', path: '', body });
        return reply(body);
      }),
      http.get('*/requests/:id', ({ params }) => {
        const state = read();
        return state instanceof Response ? state : reply({ request_id: params.id, ...state });
      }),
    );
    return coordinator;
  }

  async function decisionOn(
    coordinator: StubCoordinator,
    ask = (turn: TurnContext) => turn.ask?.(PERMISSION),
  ) {
    const executor: Executor = async (turn) => ({
      result: { result_text: '', result_data: (await ask(turn)) ?? null },
    });
    const { report } = await offerTo(coordinator, executor, { ask: true, run_token: 'qdr_token' });
    return ((await report()).result as JsonObject).result_data;
  }

  test('a request follows its events, is masked, and outlasts an outage and a new registration', async () => {
    const replies = [
      {},
      HttpResponse.error(),
      status(503),
      status(401),
      { status: 'denied', answer: 'Not now.' },
    ];
    const coordinator = await withRequests(() => replies.shift() ?? {});
    const decision = await decisionOn(coordinator, ({ emit, ask }) => {
      emit(say('First this.'));
      return ask?.({ ...PERMISSION, summary: 'Run echo qdr_token' });
    });
    expect(decision).toEqual({ status: 'denied', answer: 'Not now.' });
    const routes = coordinator.posts.map(({ route }) => route).filter((route) => route !== 'progress');
    expect(routes).toEqual(['register', 'started', 'batch', 'requests', 'register', 'completed']);
    expect(coordinator.bodies('register')[0]).toMatchObject({ api_level: 5 });
    expect(coordinator.bodies('requests')).toMatchObject([
      { runner_id: 'lnch_1', summary: 'Run echo [redacted]' },
    ]);
  });

  test.each([
    ['away', () => status(503)],
    ['stuck on open', () => ({})],
  ])('a request expires while the coordinator is %s', async (_, read) => {
    expect(await decisionOn(await withRequests(read, -1800))).toEqual({ status: 'expired', answer: null });
  });

  test.each([
    ['*/requests', 409],
    ['*/requests', 403],
    ['*/requests/:id', 404],
  ])('a refusal of %s with %i is a denial with its cause', async (route, code) => {
    const coordinator = await withRequests();
    coordinator.use(http.all(route, () => status(code)));
    expect(await decisionOn(coordinator)).toEqual({
      status: 'denied',
      answer: expect.stringContaining(`HTTP ${code}`),
    });
  });

  test('a permission that cannot be shown whole is denied, and a question is cut', async () => {
    const coordinator = await withRequests(() => ({ status: 'answered', answer: 'Blue.' }));
    const summary = 'x'.repeat(MAX_SUMMARY_LENGTH + 1);
    const decision = await decisionOn(coordinator, async ({ ask }) => {
      await ask?.({ ...PERMISSION, kind: 'question', summary });
      return ask!({ ...PERMISSION, summary });
    });
    expect(decision).toMatchObject({ status: 'denied', answer: expect.stringContaining('Split it') });
    expect(coordinator.bodies('requests')).toMatchObject([
      { kind: 'question', summary: `${summary.slice(2)}…` },
    ]);
  });

  test.each(['its own signal', 'a stop'])('a request is cancelled and withdrawn by %s', async (cause) => {
    const own = new AbortController();
    let session_id = '';
    const coordinator: StubCoordinator = await withRequests(() => {
      if (cause === 'a stop') coordinator.answer({ stop_sessions: [session_id] });
      else own.abort();
      return {};
    });
    const decision = await decisionOn(coordinator, ({ ask, run }) => {
      session_id = run.session_id;
      return ask?.(PERMISSION, own.signal);
    });
    expect(decision).toEqual({ status: 'cancelled', answer: null });
    const path = `/runner/requests/${String(coordinator.bodies('requests')[0]?.request_id)}/cancel`;
    await expect.poll(() => coordinator.posts.map((post) => post.path)).toContain(path);
  });

  test('there is no asking on a coordinator that stores no requests', async () => {
    expect(await decisionOn(await stubCoordinator())).toBeNull();
  });
});

describe('totals', () => {
  test('are coalesced, pass stuck events, and end up in the report of an executor that hangs', async () => {
    const coordinator = await stubCoordinator({ level: 2 });
    let isStuck = true;
    coordinator.use(http.post('*/batch', () => (isStuck ? status(503) : undefined)));
    const { run, report } = await offerTo(coordinator, ({ emit, progress }) => {
      for (const text of ['One.', 'Two.']) emit(say(text));
      for (let count = 1; count <= 100; count++) progress?.({ usage: usage(count), warnings: ['No cost.'] });
      return new Promise(() => undefined);
    });
    await expect
      .poll(() => coordinator.bodies('progress'))
      .toMatchObject([{ usage: usage(1) }, { usage: usage(100) }]);
    isStuck = false;
    coordinator.answer({ stop_sessions: [run.session_id] });
    expect(await report()).toMatchObject({
      usage: usage(100),
      warnings: ['No cost.'],
      result: { result_text: 'One.\n\nTwo.' },
    });
  });

  test("a stopped executor's own text and totals come first", async () => {
    const coordinator = await stubCoordinator({ level: 2 });
    const outcome = { result: { result_text: 'So far.', result_data: null }, usage: usage(2) };
    const { report } = await offerTo(coordinator, async ({ emit, progress, signal, run }) => {
      emit(say('So'));
      progress?.({ usage: usage(1) });
      coordinator.answer({ stop_sessions: [run.session_id] });
      await untilAborted(signal);
      return outcome;
    });
    expect(await report()).toMatchObject(outcome);
  });

  test('a usage that is no count does not cost the result', async () => {
    const { report } = await offerTo(await stubCoordinator({ level: 2 }), () =>
      Promise.resolve({ usage: usage(-1.5) }),
    );
    const body = await report();
    expect([body.usage, body.warnings]).toEqual([undefined, [expect.stringContaining('no count of tokens')]]);
  });

  test('options that an embedded executor does not declare are named in warnings', async () => {
    const fields = { model: 'large', effort: 'high', ask: true, limits: { max_tokens: 5 } };
    const executor: Executor = () => Promise.resolve({ warnings: ['Its own.'] });
    const { report } = await offerTo(await stubCoordinator({ level: 2 }), executor, fields, ['effort']);
    const named = ['for model', 'for ask', 'for limits', 'Its own.'];
    expect((await report()).warnings).toEqual(
      named.map((words) => expect.stringContaining(words) as unknown),
    );
  });
});

describe("on upstream's coordinator", () => {
  test('only its own routes are used, and warnings go into the transcript', async () => {
    const coordinator = await stubCoordinator({ isOurs: false });
    const { report } = await offerTo(coordinator, ({ emit, progress }) => {
      emit({ event_type: 'post_tool', tool_output: 'x'.repeat(60_000) });
      emit({ event_type: 'post_tool', tool_output: 1n });
      emit({ event_type: 'pre_tool', tool_input: 'ls' });
      progress?.({ usage: usage(1), warnings: ['No cost.'] });
      return Promise.resolve({});
    });
    await report();
    expect(coordinator.posts.slice(2)).toMatchObject([
      { route: 'events', body: { tool_output: expect.stringMatching(/x…\n\[cut from 60000 characters\]$/) } },
      { route: 'events', body: { tool_input: { input: 'ls' } } },
      { route: 'events', body: { role: 'system', content: [{ text: 'No cost.' }] } },
      { route: 'completed' },
    ]);
  });

  test('the result passes a long queue, which is still sent whole', async () => {
    const coordinator = await stubCoordinator({ isOurs: false });
    const { runner, report } = await offerTo(coordinator, ({ emit }) => {
      for (let index = 0; index < 80; index++) emit({ event_type: 'message', reason: String(index) });
      return Promise.resolve({ result: { result_text: 'done', result_data: null } });
    });
    await report();
    await expect.poll(() => runner.activeRuns()).toBe(0);
    const order = coordinator.posts
      .slice(2)
      .map(({ route, body }) => body.reason ?? body.event_type ?? route);
    expect(order.indexOf('result')).toBeLessThan(order.indexOf('completed'));
    expect(order.indexOf('completed')).toBeLessThan(40);
    expect(order.filter((entry) => Number(entry) >= 0)).toEqual(
      Array.from({ length: 80 }, (_, index) => String(index)),
    );
  });
});
