import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';

async function answered(answer, status = 'finished', env = {}) {
  const facade = await openFacade(env);
  const id = await facade.queue();
  facade.coordinator.complete(id, answer, status);
  return { ...facade, id };
}

async function readAll(result, id, part) {
  let text = '';
  for (let offset = 0; offset !== undefined;) {
    const { data } = await result(id, { offset, part });
    text += data.result_text;
    offset = data.next_offset;
  }
  return text;
}

test.each(['finished', 'idle', 'stopped'])(
  'gives the answer of a completed turn whose session is %s',
  async (status) => {
    const { result, id } = await answered({ result_data: { count: 2 } }, status);
    expect((await result(id)).data).toMatchObject({ result_text: '', result_data: { count: 2 }, status });
  },
);

test("never gives the earlier turn's answer", async () => {
  const { coordinator, result, resume, id } = await answered('First');
  await resume(id, { mode: 'async_poll' });
  expect((await result(id)).error).toMatchObject({ code: 'conflict', retryable: true });
  coordinator.complete(id);
  expect((await result(id)).error.message).toContain('no result');
  coordinator.runs.clear();
  expect((await result(id)).error.message).toContain('no result');
});

test('an outcome outlives a restart of the coordinator, which drops ended runs and held callbacks', async () => {
  const { coordinator, result, id } = await answered('Kept');
  coordinator.runs.clear();
  expect((await result(id)).data.result_text).toBe('Kept');
});

test('waits when asked to, also in a session with more events than the coordinator lists', async () => {
  const { coordinator, result, resume, id } = await answered('First');
  await resume(id, { mode: 'async_poll' });
  coordinator.begin(id);
  for (let count = 0; count < 100; count++) coordinator.note(id, 'message');
  setTimeout(() => coordinator.complete(id, 'Second'), 100);
  expect((await result(id, { timeout_seconds: 30 })).data.result_text).toBe('Second');
});

test('a stopped or unknown session has no result', async () => {
  const { coordinator, result } = await openFacade();
  expect((await result(coordinator.add('stopped'))).error.message).toContain('stopped');
  expect((await result('ses_gone')).error.code).toBe('not_found');
});

test('long text and large data can be read whole', async () => {
  const answer = { result_text: 'é😀"\n'.repeat(20_000), result_data: { rows: Array(9000).fill('a row') } };
  const { result, id } = await answered(answer);
  expect(await result(id)).toMatchObject({
    status: 'warning',
    message: expect.stringContaining('part "data"'),
  });
  expect(await readAll(result, id, 'text')).toBe(answer.result_text);
  expect(JSON.parse(await readAll(result, id, 'data'))).toEqual(answer.result_data);
});

test('a secret that spans two pages is masked', async () => {
  const secret = 'a-rather-long-coordinator-token';
  const { result, id } = await answered('x'.repeat(31_980) + secret, 'finished', {
    AGENT_ORCHESTRATOR_TOKEN: secret,
  });
  expect((await readAll(result, id, 'text')).slice(31_980)).toBe('[redacted]');
});

test.each(['', ' \n', null])('a turn whose text is %j has not answered', async (result_text) => {
  const { coordinator, call, queue, result } = await openFacade();
  const id = await queue();
  coordinator.complete(id, { result_text });
  expect(await result(id)).toMatchObject({
    status: 'warning',
    message: expect.stringContaining('ended its turn without any text'),
  });
  expect((await call('wait_for_agent_sessions', { session_ids: [id] })).message).toContain(
    '1 without an answer',
  );
});
