import type { ContentChunk, SessionUpdate } from '@agentclientprotocol/sdk/unstable';
import { Redactor } from '@quarterdeck/base';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { TurnEvent } from '../executor.js';
import { ANY_DIALECT } from '../presets/index.js';
import { RunRedactor } from '../turn/run-redactor.js';
import { Transcript } from './transcript.js';

const chunk = (text: string, more: Partial<ContentChunk> = {}): SessionUpdate => ({
  sessionUpdate: 'agent_message_chunk',
  content: { type: 'text', text },
  ...more,
});
const call = { sessionUpdate: 'tool_call', toolCallId: '1', title: 'Read', status: 'pending' } as const;
const change = { sessionUpdate: 'tool_call_update', toolCallId: '1' } as const;

function record(...updates: SessionUpdate[]): { messages: string[]; events: TurnEvent[] } {
  const events: TurnEvent[] = [];
  const transcript = new Transcript({
    emit: (event) => events.push(event),
    redactor: new RunRedactor(new Redactor(), 'correct-horse-battery'),
  });
  transcript.prompted('Go');
  for (const update of updates) transcript.add(update, ANY_DIALECT);
  transcript.end();
  return { messages: transcript.answer.text.split('\n\n'), events: events.slice(1) };
}

test('a call whose input arrives late is shown once, between the messages', () => {
  const { messages, events } = record(
    chunk('Let me '),
    chunk('look.'),
    { ...call, rawInput: {} },
    { ...change, rawInput: { file: 'a' }, title: null },
    { ...change, status: 'in_progress' },
    { ...change, status: 'completed', content: [{ type: 'diff', path: 'a', newText: 'whole file' }] },
    { sessionUpdate: 'agent_thought_chunk', content: { type: 'text', text: 'Hm.' } },
    chunk('Done.'),
  );
  expect(messages).toEqual(['Let me look.', 'Done.']);
  expect(events.slice(1, -1)).toEqual([
    { event_type: 'pre_tool', tool_name: 'Read', tool_input: { file: 'a' } },
    { event_type: 'post_tool', tool_name: 'Read', tool_output: 'Changed a' },
  ]);
});

test('a credential in a command is masked, but not the text of an edit', () => {
  const command = 'curl -H "Authorization: Bearer abcdefghijklmnop123456" x';
  const masked = 'curl -H "Authorization: Bearer [redacted]" x';
  const eventsOf = (fields: object): TurnEvent[] =>
    record({ ...call, status: 'completed', ...fields }).events;
  expect(eventsOf({ title: command, rawInput: { command } })).toMatchObject([
    { tool_name: masked, tool_input: { command: masked } },
    { tool_name: masked },
  ]);
  expect(eventsOf({ rawInput: { command: ['sh', '-c', command] } })[0]?.tool_input).toEqual({
    command: ['sh', '-c', masked],
  });
  expect(eventsOf({ rawInput: { content: command } })[0]?.tool_input).toEqual({ content: command });
});

test('a failed call carries its reason', () => {
  expect(record(call, { ...change, status: 'failed', rawOutput: 'No such file' }).events[1]?.error).toBe(
    'No such file',
  );
});

test.each([['x'.repeat(1e6)], [Array.from({ length: 1e5 }, () => 1)]])(
  'large output is clipped (%#)',
  (rawOutput) => {
    expect(record({ ...call, status: 'completed', rawOutput }).events[1]?.tool_output).toMatch(/^.{3999}…$/);
  },
);

test('a new id begins a message, and a retry replaces one', () => {
  const updates = [
    chunk('a', { messageId: '1' }),
    chunk('b'),
    chunk('lost', { messageId: '2' }),
    chunk('c', { _meta: { reset: true } }),
  ];
  expect(record(...updates).messages).toEqual(['ab', 'c']);
});

test('no order of updates loses a word, or ends a call that has not begun', () => {
  const status = fc.constantFrom('pending', 'in_progress', 'completed', 'failed', undefined);
  const step = fc.oneof(
    fc.stringMatching(/^[a-z]+$/),
    fc.record({ toolCallId: fc.constantFrom('1', '2'), status }),
  );
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      const { messages, events } = record(
        ...steps.map((each) =>
          typeof each === 'string' ? chunk(each) : { ...change, ...each, title: each.toolCallId },
        ),
      );
      expect(messages.join('')).toBe(steps.filter((each) => typeof each === 'string').join(''));
      const ofOneCall = events.filter((event) => event.tool_name === '1').map((event) => event.event_type);
      expect(ofOneCall.join('')).toMatch(/^(pre_toolpost_tool)*(pre_tool)?$/);
    }),
    { seed: 3 },
  );
});

test('no part of a secret shows where a long text is cut', () => {
  const across = (limit: number): string => `${'.'.repeat(limit - 15)}correct-horse-battery and more`;
  const { events } = record({
    ...call,
    title: across(200),
    rawInput: { text: across(4000) },
    rawOutput: across(4000),
    status: 'completed',
  });
  expect(JSON.stringify(events).match(/correct|\[redacted]/g)).toEqual(Array(4).fill('[redacted]'));
});

test('a call that is said to have ended twice splits no word, and a link is part of the answer', () => {
  const done = { ...change, status: 'completed' } as const;
  const link = {
    sessionUpdate: 'agent_message_chunk',
    content: { type: 'resource_link', uri: 'file:///a', name: 'a' },
  } as const;
  const { messages, events } = record(call, done, chunk('Se'), done, chunk('e '), link);
  expect([messages, events.length]).toEqual([['See file:///a'], 3]);
});
