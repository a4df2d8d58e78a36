import { http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';

const TOOL = 'wait_for_agent_sessions';

test('all gives each result or error, in the order asked', async () => {
  const { coordinator, call, queue } = await openFacade();
  const [late, broken] = [await queue(), await queue()];
  coordinator.fail(broken, 'exit code 3');
  const progress = [];
  const reply = await call(TOOL, { session_ids: [late, broken, late] }, {}, (update) => {
    progress.push(update);
    coordinator.complete(late, 'Done');
  });
  expect(progress).toMatchObject([
    { done: 1, total: 2, message: expect.stringContaining(`${late} is pending`) },
  ]);
  expect(reply).toMatchObject({
    status: 'warning',
    message: '2 of 2 sessions ended, 1 without an answer.',
    data: {
      ended: [
        { session_id: late, status: 'finished', result_text: 'Done' },
        { session_id: broken, status: 'failed', error: expect.stringContaining('exit code 3') },
      ],
      working: [],
    },
  });
});

test('any is content with one, and all runs out saying who still works and why', async () => {
  const { coordinator, call, queue } = await openFacade();
  const session_ids = [await queue({ 'x-additional-demands': '{"tags":["gpu"]}' }), await queue()];
  coordinator.complete(session_ids[1], 'Done');
  const data = {
    ended: [{ result_text: 'Done' }],
    working: [
      { session_id: session_ids[0], status: 'pending', status_reason: expect.stringContaining('tags=gpu') },
    ],
  };
  expect(await call(TOOL, { session_ids, mode: 'any' })).toMatchObject({ status: 'ok', data });
  expect(await call(TOOL, { session_ids, timeout_seconds: 1 })).toMatchObject({
    status: 'warning',
    message: expect.stringContaining('Time ran out'),
    data,
  });
});

test.each([3, 50])('%i long answers share the reply, and each can be read on', async (count) => {
  const { coordinator, call, result } = await openFacade();
  const answer = { result_text: 'é"\n'.repeat(4000), result_data: { rows: Array(2000).fill('a row') } };
  const session_ids = Array.from({ length: count }, () => coordinator.add('finished'));
  for (const id of session_ids) coordinator.note(id, 'result', answer);
  const { message, data } = await call(TOOL, { session_ids });
  expect(message).toBe(`${count} of ${count} sessions ended. Read the notes.`);
  const { session_id, result_text, next_offset } = data.ended.at(-1);
  const rest = await result(session_id, { offset: next_offset });
  expect(answer.result_text.startsWith(result_text + rest.data.result_text)).toBe(true);
  expect(rest.data.result_data).toEqual(answer.result_data);
});

test('an unknown id is named', async () => {
  const { call, queue } = await openFacade();
  expect((await call(TOOL, { session_ids: [await queue(), 'ses_gone'] })).error).toMatchObject({
    code: 'not_found',
    message: expect.stringContaining('ses_gone'),
  });
});

test('the wait outlasts an outage of the coordinator', async () => {
  const { coordinator, call, queue } = await openFacade();
  const id = await queue();
  let isDown = true;
  coordinator.use(http.get('*/sessions', () => (isDown ? new HttpResponse('', { status: 503 }) : undefined)));
  const { data } = await call(TOOL, { session_ids: [id] }, {}, () => {
    isDown = false;
    coordinator.complete(id, 'Back');
  });
  expect([isDown, data.ended[0].result_text]).toEqual([false, 'Back']);
});
