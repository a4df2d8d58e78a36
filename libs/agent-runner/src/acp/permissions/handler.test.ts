import { expect, test } from 'vitest';
import { acpTurn } from '../../../test/acp-turn.js';

const ask = (call: object): string => `ask ${JSON.stringify(call)}`;
const edit = (file: string): object => ({ kind: 'edit', title: 'Edit', locations: [{ path: file }] });

test('answers for one time only, and names each denial once', async () => {
  const { text, denied, events } = await acpTurn(
    [
      ask(edit('a')),
      ask(edit('../b')),
      ask({ ...edit('../b'), options: ['allow_once', 'reject_always'] }),
      ask({ ...edit('a'), options: ['allow_always', 'reject_once'] }),
      ask({ kind: 'execute', rawInput: { command: 'deploy --token hunter2' } }),
    ].join('\n'),
  );
  expect(text.split(/\s+/)).toEqual(['allow_once', 'reject_once', 'cancelled', 'reject_once', 'reject_once']);
  expect(denied).toEqual([
    'edit ../b: outside the project folder',
    'Edit: the agent offered no way to allow it only once',
    'run `deploy --token [redacted]`: not in permissions.commands',
  ]);
  expect(events.filter((event) => event.event_type === 'permission_denied')).toHaveLength(4);
});

test('a request is read together with what the agent said of the call before', async () => {
  const call = { sessionUpdate: 'tool_call', toolCallId: 'call', status: 'pending', ...edit('a') };
  const { text } = await acpTurn(`update ${JSON.stringify(call)}\n${ask({ toolCallId: 'call' })}`);
  expect(text).toBe('allow_once');
});

test('the list of denials is bounded, and says so', async () => {
  const { denied } = await acpTurn(Array.from({ length: 60 }, (_, at) => ask(edit(`/${at}`))).join('\n'));
  expect([denied?.length, denied?.at(-1)]).toEqual([51, "and more: see the session's events"]);
});
