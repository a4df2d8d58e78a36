import { expect, test } from 'vitest';
import { recordWith, runTool } from '../../test/fakes.js';
import { getAgentLogs } from './get-agent-logs.js';

test.each([
  [{ entries: [{ id: 7, next_offset: 90 }], hasOlder: true }, /page 3 for older.*entry_id 7 and offset 90/],
  [{ entries: [], total: 1 }, /Page 2 is past the end/],
  [{ entries: [], total: 0, isSnapshot: true }, /is empty.*stored copy/],
])('says what to do next for %j', async (log, message) => {
  const logs = { read: async () => log };
  const directory = { require: async () => recordWith() };
  expect((await runTool(getAgentLogs, { agent_name: 'fix', page: 2 }, { logs, directory })).message).toMatch(
    message,
  );
});

test('a terminal shows where an entry is cut', () => {
  const logs = [{ id: 7, type: 'output', content: 'Long', next_offset: 4 }];
  expect(getAgentLogs.cli.render({ logs })).toBe(
    '[output] Long… [cut: read on with --entry-id 7 --offset 4]',
  );
});
