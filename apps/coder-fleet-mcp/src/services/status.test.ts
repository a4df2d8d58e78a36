import fc from 'fast-check';
import { expect, test } from 'vitest';
import { recordWith, workspaceWith } from '../../test/fakes.js';
import { STATUSES } from '../agent.js';
import { chatActivity } from '../repositories/activity.js';
import { statusOf } from './status.js';

test.each([
  [{ status: 'pending', job: { queue_position: 4 } }, 'pending', 'place 4'],
  [{ status: 'failed', job: { error_code: 'INSUFFICIENT_QUOTA' } }, 'failed', 'quota'],
  [{ daemons: [{ status: 'timeout' }, { status: 'connecting' }] }, 'disconnected', 'in time'],
  [{ daemons: [{ lifecycle_state: 'start_error' }] }, 'idle', 'startup script'],
])('the build %j is %s', (build, status, words) => {
  expect(statusOf(recordWith(build))).toEqual({ status, status_reason: expect.stringContaining(words) });
});

test('a dev container that is down does not count', () => {
  expect(statusOf(recordWith({ daemons: [{ parent_id: 'main', status: 'disconnected' }] }))).toEqual({
    status: 'idle',
    status_reason: null,
  });
});

test('tells of a chat that works while its workspace is stopped', () => {
  expect(statusOf(recordWith({ status: 'stopped' }, { activity: { state: 'busy' } })).status_reason).toBe(
    'The workspace is stopped. Its chat is working.',
  );
});

test('any state has a known word, a reason unless idle or busy, and is idle only when all is well', () => {
  const oneOf = (words) => fc.constantFrom(...words.split(' '), 'novel', undefined);
  const daemon = fc.record({
    status: oneOf('connected connecting disconnected timeout'),
    lifecycle_state: oneOf(
      'created starting ready start_error start_timeout shutting_down shutdown_error off',
    ),
  });
  const builds = fc.oneof(
    fc.constant('running'),
    oneOf('pending starting stopping stopped failed canceling canceled deleting deleted'),
  );
  const property = fc.property(
    builds,
    fc.array(daemon, { maxLength: 2 }),
    oneOf('waiting running error paused'),
    (build, daemons, chat) => {
      const conversation = { activity: chatActivity({ status: chat, children: [] }), runsOnServer: true };
      const { status, status_reason } = statusOf({
        workspace: workspaceWith({ status: build, daemons }),
        conversation,
      });
      expect(STATUSES).toContain(status);
      if (status === 'idle') expect([build, chat]).toEqual(['running', 'waiting']);
      else if (status !== 'busy') expect(status_reason).toMatch(/\w/);
    },
  );
  fc.assert(property, { seed: 1, numRuns: 1000 });
});
