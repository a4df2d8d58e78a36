import { expect, test } from 'vitest';
import { toLogEntry } from './chat-log.js';

test("renders every part, and masks credentials in tools' text only", () => {
  const content = [
    { type: 'text', text: 'Set password=example-value' },
    { type: 'tool-call', tool_name: 'execute', args: { command: 'API_TOKEN=hush-hush-1 make' } },
    { type: 'tool-result', tool_name: 'execute', result: 'no rule', is_error: true },
    { type: 'novel' },
  ];
  const entry = toLogEntry({ id: 1, role: 'assistant', content });
  expect(entry).toMatchObject({ type: 'output', time: null, content: expect.not.stringContaining('hush') });
  expect(entry.content.split('\n')).toEqual([
    'Set password=example-value',
    expect.stringMatching(/^\[call execute\].*make/),
    '[error of execute] no rule',
    '[novel]',
  ]);
});
