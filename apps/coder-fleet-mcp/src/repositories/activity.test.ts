import { expect, test } from 'vitest';
import { workspaceWith } from '../../test/fakes.js';
import { chatActivity, taskActivity } from './activity.js';

test.each([
  [{ status: 'completed' }, 'idle', undefined],
  [{ status: 'pending' }, 'busy', undefined],
  [{ status: 'running', queued_for_capacity: true }, 'busy', 'licence'],
  [{ status: 'interrupting' }, 'busy', 'interrupted'],
  [{ status: 'requires_action' }, 'busy', 'tool'],
  [{ status: 'paused' }, 'stopped', 'paused'],
  [
    { status: 'error', last_error: { cause: 'Overloaded.' } },
    'failed',
    'does not say whether sending again can help. Overloaded.',
  ],
  [{ status: 'error', last_error: { retryable: true } }, 'failed', 'again can help'],
  [{ status: 'error', last_error: { retryable: false, kind: 'missing_key' } }, 'failed', 'key is missing'],
  [
    { status: 'error', children: [{ status: 'running' }] },
    'busy',
    '1 sub-agent is working. The chat failed.',
  ],
  [
    { status: 'waiting', children: [{ status: 'running', archived: true }, { status: 'error' }] },
    'idle',
    undefined,
  ],
  [{ status: 'novel' }, 'busy', 'novel'],
])('the chat %j is %s', (chat, state, words) => {
  const activity = chatActivity({ children: [], ...chat });
  expect([activity.state, activity.reason]).toEqual([state, words && expect.stringContaining(words)]);
});

const report = (state, timestamp = '2026-02') => ({ current_state: { state, timestamp } });
const app = (health) => ({
  daemons: [
    {
      apps: [
        { id: 'other', health: 'unhealthy' },
        { id: 'app', health },
      ],
    },
  ],
});

test.each([
  [report('complete'), app('healthy'), 'idle'],
  [report('working'), {}, 'busy'],
  [report('failure'), {}, 'failed'],
  [report('novel'), {}, 'busy'],
  [report('working', '2025-12'), { build_number: 3 }, 'idle'],
  [{}, { build_number: 1 }, 'busy'],
  [report('idle'), app('unhealthy'), 'disconnected'],
  [report('idle'), app('initializing'), 'starting'],
  [{ ...report('working'), status: 'initializing' }, {}, 'starting'],
  [{ status: 'error' }, {}, 'failed'],
])('the task %j on the build %j is %s', (task, build, state) => {
  expect(
    taskActivity({ workspace_app_id: 'app', ...task }, workspaceWith({ created_at: '2026-01', ...build }))
      .state,
  ).toBe(state);
});

test("the newer of the task's and the workspace's report counts", () => {
  const workspace = workspaceWith({}, { latest_app_status: { state: 'working', created_at: '2026-03' } });
  expect(taskActivity(report('idle'), workspace).state).toBe('busy');
  expect(taskActivity(report('idle', '2026-04'), workspace).state).toBe('idle');
});
