import { sleep } from '@quarterdeck/base';
import { SIGNATURE } from '@quarterdeck/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { never, openAssistant } from './assistant.js';
import { useSharedTodos } from './shared-todos.js';

useSharedTodos();

const callDelta = (fields) => ({ delta: { tool_calls: [fields] } });
const create = (text) => ({ name: 'create_todo', arguments: text });
const retryInfo = (retryDelay) => ({ '@type': 'type.googleapis.com/google.rpc.RetryInfo', retryDelay });

// The scripted model refuses unknown fields, schema keywords, unsigned calls and repeated ids in every test.
test('calls without index or id, and a signature in a delta of its own, are repaired', async () => {
  const pieces = [
    callDelta({ function: create('{"title":') }),
    callDelta({ function: { arguments: '"a"}' } }),
    callDelta({ extra_content: SIGNATURE }),
    callDelta({ id: '', function: create('{"title":"b"}') }),
    { finish_reason: 'stop' },
  ];
  const { chat, tool } = await openAssistant(({ last }) => (last.role === 'tool' ? 'Done.' : { pieces }));
  for (const message of ['Go', 'Again'])
    expect((await chat({ message, thread_id: 't' })).done.success).toBe(true);
  expect((await tool('list_todos', { sort: 'title' })).data.todos.map(({ title }) => title)).toEqual([
    'a',
    'a',
    'b',
    'b',
  ]);
});

test('each kind of failure is retried as often as it deserves, and explained', async () => {
  let reply;
  const { chat, model } = await openAssistant(() => reply, {
    CIRCUIT_BREAKER_GEMINI_FAILURE_THRESHOLD: '99',
  });
  const cases = [
    [
      { pieces: [{ finish_reason: 'function_call_filter: MALFORMED_FUNCTION_CALL' }] },
      2,
      'MALFORMED_FUNCTION_CALL',
    ],
    [{ pieces: [{ finish_reason: 'stop' }] }, 2, 'no usable reply'],
    [{ pieces: [] }, 3, 'broke off'],
    [{ pieces: ['Half a'] }, 1, 'broke off'],
    [{ pieces: ['Half a', { finish_reason: 'length' }] }, 1, 'cut its reply short'],
    [
      { status: 400, message: 'API key dummy-gemini-key not valid.' },
      1,
      'API key [redacted] not valid. Check GEMINI_API_KEY.',
    ],
    [{ status: 404, message: 'No such model.' }, 1, 'GEMINI_MODEL'],
    [{ status: 503, message: 'The model is overloaded.' }, 3, 'The model is overloaded.'],
    [{ status: 429, message: 'Quota.', details: [retryInfo('38.6s')] }, 1, 'Try again in 39 s'],
    [
      {
        status: 429,
        message: 'Quota.',
        details: [retryInfo('0.01s'), { violations: [{ quotaId: 'RequestsPerDayPerProject' }] }],
      },
      1,
      'tomorrow',
    ],
  ];
  for (const [completion, requests, words] of cases) {
    reply = completion;
    const { error, done } = await chat('Go');
    expect([error, done.success, model.requests.splice(0).length]).toMatchObject([
      { error_type: 'gemini_api_error', message: expect.stringContaining(words) },
      false,
      requests,
    ]);
  }
});

test('a rate limit is waited out for as long as Gemini says', async () => {
  const times = [];
  const { chat } = await openAssistant(() =>
    times.push(Date.now()) === 1 ? { status: 429, message: 'Quota.', details: [retryInfo('0.4s')] } : 'Done.',
  );
  expect((await chat('Go')).done.success).toBe(true);
  expect(times[1] - times[0]).toBeGreaterThanOrEqual(399);
});

test('three outages open the breaker, refusals do not, and a trial closes it', async () => {
  let reply = { status: 400, message: 'No.' };
  const { chat, json, model } = await openAssistant(() => reply, {
    CIRCUIT_BREAKER_GEMINI_RECOVERY_TIMEOUT: '600',
  });
  const fail = async () => {
    for (let turn = 0; turn < 3; turn++) await chat('Go');
    return json('/health');
  };
  expect((await fail()).status).toBe('healthy');
  reply = { status: 500, message: 'Down.' };
  expect(await fail()).toMatchObject({
    status: 'degraded',
    circuit_breakers: { gemini_api: { state: 'open', failure_count: 3 } },
  });
  model.requests.length = 0;
  expect([(await chat('Go')).error.message, model.requests]).toEqual([
    expect.stringContaining('several times'),
    [],
  ]);
  reply = 'Back.';
  const now = performance.now.bind(performance);
  const later = vi.spyOn(performance, 'now').mockImplementation(() => now() + 600_000);
  onTestFinished(() => later.mockRestore());
  await chat('Go');
  expect(await json('/health')).toMatchObject({
    status: 'healthy',
    metrics: { total_requests: 8, successful_requests: 1, success_rate: 12.5 },
  });
});

test('a model that hangs ends in a timeout', async () => {
  const { chat, tool, model } = await openAssistant(never, { REQUEST_TIMEOUT: '2' });
  await tool('list_todos');
  expect((await chat('Go')).error).toMatchObject({
    error_type: 'timeout',
    message: expect.stringMatching(/^The model did not answer/),
    recoverable: true,
  });
  await Promise.all(model.requests.map(({ closed }) => closed));
});

test('without a key the chat says what to set, and tools still work', async () => {
  const { chat, tool } = await openAssistant(undefined, { GEMINI_API_KEY: '' });
  expect((await chat('Go')).error).toMatchObject({
    message: expect.stringContaining('GEMINI_API_KEY'),
    recoverable: false,
  });
  expect((await tool('list_todos')).success).toBe(true);
});

test('a turn that runs out counts against a silent model, but not against one that is still writing', async () => {
  const writing = () => ({
    pieces: Array.from({ length: 60 }, (_, index) => [sleep(index * 100), 'more ']).flat(),
  });
  const replies = [writing, () => ({ pieces: ['Well', never()] })];
  const { chat, tool, json } = await openAssistant(() => replies.shift()(), { REQUEST_TIMEOUT: '3' });
  await tool('list_todos');
  for (const failures of [0, 1]) {
    expect((await chat('Go')).error.error_type).toBe('timeout');
    expect((await json('/health')).circuit_breakers.gemini_api.failure_count).toBe(failures);
  }
});
