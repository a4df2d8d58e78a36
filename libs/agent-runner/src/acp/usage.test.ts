import { describe, expect, test, vi } from 'vitest';
import { acpTurn } from '../../test/acp-turn.js';
import { UsageMeter } from './usage.js';

const cost = (amount: number, currency = 'USD') => ({
  sessionUpdate: 'usage_update',
  cost: { amount, currency },
});
const resumed = {
  executor_session_id: 'talk',
  usage_before: { input_tokens: 1, output_tokens: 1, cost_usd: 0.1 },
};

test('a turn counts cached tokens and its cost', async () => {
  const usage = { inputTokens: 900, cachedReadTokens: 50_000, cachedWriteTokens: 4000, outputTokens: 100 };
  const turn = await acpTurn(`update ${JSON.stringify(cost(0.25))}\nrespond ${JSON.stringify({ usage })}`);
  expect(turn.usage).toEqual({
    input_tokens: 54_900,
    cached_input_tokens: 50_000,
    output_tokens: 100,
    cost_usd: 0.25,
  });
});

test.each([
  [
    'thoughts that are apart',
    { inputTokens: 10, outputTokens: 5, thoughtTokens: 3, totalTokens: 18 },
    {},
    [10, 8],
  ],
  [
    'thoughts that are output',
    { inputTokens: 10, outputTokens: 5, thoughtTokens: 3, totalTokens: 15 },
    {},
    [10, 5],
  ],
  [
    'a cache that is input',
    { inputTokens: 10, outputTokens: 5, cachedReadTokens: 9 },
    { inputIncludesCache: true },
    [10, 5],
  ],
])('%s count once', (_, tokens, usage, expected) => {
  const meter = new UsageMeter({});
  meter.addResponse(tokens, { usage });
  expect([meter.usage.input_tokens, meter.usage.output_tokens]).toEqual(expected);
});

test.each([
  ['the rise of the total', resumed, cost(0.3), 0.2],
  ['the total, if that began again', resumed, cost(0.05), 0.05],
  ['the total, in a new conversation', { ...resumed, executor_session_id: null }, cost(0.3), 0.3],
  ['unknown in another currency', resumed, cost(0.3, 'EUR'), undefined],
])("a turn's cost is %s", (_, run, update, expected) => {
  const meter = new UsageMeter(run);
  meter.addUpdate(update, true);
  expect(meter.usage?.cost_usd).toBe(expected);
});

describe('under a limit', () => {
  test("the requests' sizes stand in for the tokens until the agent reports those", () => {
    const meter = new UsageMeter({ limits: { max_tokens: 5000 } });
    meter.addUpdate({ used: 700 }, false);
    for (const used of [1000, 1100]) meter.addUpdate({ used }, true);
    meter.addToolResult();
    meter.addToolResult();
    meter.addUpdate({ used: 1300 }, true);
    expect(meter.usage.input_tokens).toBe(2400);
    meter.addResponse({ inputTokens: 2300, outputTokens: 150 }, {});
    expect(meter.usage).toMatchObject({ input_tokens: 2300, output_tokens: 150 });
  });

  test('the cost is passed on while the turn goes on', async () => {
    const stop = new AbortController();
    const progress = vi.fn(() => stop.abort());
    const { text } = await acpTurn(`say So far\nupdate ${JSON.stringify(cost(2))}\nsleep 600`, {
      progress,
      signal: stop.signal,
    });
    expect([progress.mock.calls, text]).toMatchObject([[[{ usage: { cost_usd: 2 } }]], 'So far']);
  });

  test('an agent that breaks off at what was left is stopped, and its tokens are estimated', async () => {
    const stop = new AbortController();
    const progress = vi.fn(() => stop.abort());
    const prompt = `update ${JSON.stringify({ ...cost(2), used: 900 })}\nfail Reached maximum budget`;
    const { error, usage } = await acpTurn(prompt, {
      progress,
      signal: stop.signal,
      run: { cost_left_usd: 1 },
    });
    expect([error, usage]).toMatchObject(['The turn was interrupted.', { input_tokens: 900, cost_usd: 2 }]);
  });

  test('an agent that turns out to report no cost gets a warning', async () => {
    const { warnings } = await acpTurn('Hello', { run: { limits: { max_cost_usd: 1, max_tokens: 1000 } } });
    expect(warnings).toEqual([expect.stringContaining('cannot be held to max_cost_usd')]);
  });

  test.each([
    [{ cost: 'never' }, [/cannot be held to max_cost_usd/]],
    [
      { cost: 'after_turn', tokens: 'last_request' },
      [/can overrun max_cost_usd/, /cannot be held to max_tokens/],
    ],
  ])('an agent known for %j gets its warnings beforehand', (usage, expected) => {
    const meter = new UsageMeter({ limits: { max_cost_usd: 1, max_tokens: 1 } });
    expect(meter.warnings('a', { usage }, false)).toEqual(
      expected.map((each) => expect.stringMatching(each)),
    );
    expect(new UsageMeter({}).warnings('a', { usage }, true)).toEqual([]);
  });
});

test('a total that has not moved although the agent has worked is no cost of zero', () => {
  const meter = new UsageMeter(resumed);
  meter.addUpdate(cost(0.1), true);
  expect(meter.usage.cost_usd).toBe(0);
  meter.addResponse({ inputTokens: 5, outputTokens: 5 }, {});
  expect(meter.usage.cost_usd).toBeNull();
});

test('tokens that are null are unknown', async () => {
  expect(
    (await acpTurn('respond {"usage": {"inputTokens": null, "outputTokens": null}}')).usage,
  ).toBeUndefined();
});
