import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';

async function openSession(env = {}) {
  const { coordinator, call } = await openFacade(env);
  const session_id = coordinator.add('running');
  return {
    note: (type, fields) => coordinator.note(session_id, type, fields),
    events: (args = {}) => call('get_agent_session_events', { session_id, ...args }),
  };
}

test('gives the transcript as text, in pages', async () => {
  const { note, events } = await openSession();
  note('message', { role: 'user', content: [{ type: 'text', text: 'Look' }, { type: 'image' }] });
  note('pre_tool', { tool_name: 'Read', tool_input: { path: 'a' } });
  note('post_tool', { tool_name: 'Read', tool_input: { path: 'a' }, tool_output: 'Half', error: 'Cut' });
  note('result', { result_text: 'Done', result_data: { count: 0 } });
  note('run_completed', { exit_code: 2, reason: 'crash' });
  expect((await events({ limit: 3 })).data).toMatchObject({
    status: 'running',
    total_count: 5,
    next_offset: 3,
    events: [
      { offset: 0, type: 'message', role: 'user', text: 'Look\n{"type":"image"}' },
      { tool: 'Read', text: '{"path":"a"}' },
      { text: 'Half\nError: Cut' },
    ],
  });
  const last = [{ offset: 3, text: 'Done\n{"count":0}' }, { text: 'crash\nExit code 2' }];
  expect((await events({ offset: 3 })).data.events).toMatchObject(last);
  expect((await events({ tail: true, limit: 2 })).data.events).toMatchObject(last);
  expect((await events({ offset: 5 })).message).toContain('None is new');
  expect((await events({ session_id: 'ses_gone' })).error.code).toBe('not_found');
});

test('a long text is masked, then cut, and can be read whole', async () => {
  const secret = 'a-rather-long-coordinator-token';
  const { note, events } = await openSession({ AGENT_ORCHESTRATOR_TOKEN: secret });
  const output = 'x'.repeat(1980) + secret + '😀'.repeat(20_000);
  note('post_tool', { tool_output: output });
  const { message, data } = await events();
  expect(message).toContain('next_text_offset');
  let [{ text, next_text_offset }] = data.events;
  while (next_text_offset) {
    const [row] = (await events({ limit: 1, text_offset: next_text_offset })).data.events;
    [text, next_text_offset] = [text + row.text, row.next_text_offset];
  }
  expect(text).toBe(output.replace(secret, '[redacted]'));
});

test('the tail keeps the newest when not all fit, and says when the coordinator lists no more', async () => {
  const { note, events } = await openSession();
  for (let count = 0; count < 120; count++) note('post_tool', { tool_output: 'x'.repeat(1500) });
  const { status, message, data } = await events({ tail: true });
  expect([status, data.events.at(-1).offset]).toEqual(['warning', 99]);
  expect(data.events.length).toBeLessThan(50);
  expect(message).toContain('first 100 events');
});

test('a credential in a command is masked', async () => {
  const { note, events } = await openSession();
  note('pre_tool', { tool_name: 'Bash', tool_input: { command: 'API_TOKEN=abcdefgh12345678 deploy' } });
  expect((await events()).data.events[0].text).toBe('{"command":"API_TOKEN=[redacted] deploy"}');
});
