import { http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { answer } from '../../../test/own-coordinator.js';
import {
  checkOf,
  COMMIT,
  FAILED_CHECK,
  KEY,
  mergedRow,
  openWorktrees,
  worktreeOf,
} from '../../../test/worktree-results.js';

const content = (value) => ({ result: { content: value } });

test('a check that has just passed is ok without a question to the runner, and names the next step', async () => {
  const { start, begin, report } = await openWorktrees();
  const started = start({ worktree: true });
  const run = await begin();
  await report(run, 'completed', {
    ...answer('Done'),
    worktree: worktreeOf(run.session_id),
    check: checkOf(),
  });
  const { status, message, data } = await started;
  expect([status, message]).toEqual(['ok', expect.stringMatching(/check passed.*_changes.*merge_agent/)]);
  expect(data.check).toEqual({
    command: 'npm test',
    passed: true,
    exit_status: 0,
    attempts: 1,
    output: '3 passed',
  });
});

test('a wait asks only about the sessions that were over before it', async () => {
  const { call, finished, queue, begin, report, doJob } = await openWorktrees();
  const old = await finished({ check: checkOf() });
  const fresh = await queue({ worktree: true });
  const run = await begin();
  const progress = () => void report(run, 'completed', { ...answer('Done'), check: checkOf() });
  const waiting = call('wait_for_agent_sessions', { session_ids: [old, fresh] }, { progress });
  expect((await doJob(content('tree-2'))).request).toEqual({ kind: 'inspect', session_id: old });
  const { status, data } = await waiting;
  expect([status, ...data.ended.map(({ check }) => [check.passed, check.stale])]).toEqual([
    'warning',
    [null, true],
    [true, undefined],
  ]);
});

test.each([
  [content('tree-1'), 'ok', [true, undefined], /check passed\./],
  [content(null), 'ok', [true, undefined], /check passed\./],
  [content('tree-2'), 'warning', [null, true], /stale. A resume or the merge/],
  [{ error: { code: 'upstream', message: 'No.', hint: '' } }, 'warning', [true, null], /did not say/],
  [{ result: { other: 1 } }, 'warning', [true, null], /did not say/],
])('a stored verdict, when the runner says %j', async (outcome, status, verdict, sentence) => {
  const { call, finished, during } = await openWorktrees();
  const session_id = await finished({ check: checkOf() });
  const reply = await during(call('get_agent_session_result', { session_id }), outcome);
  expect([reply.status, [reply.data.check.passed, reply.data.check.stale]]).toEqual([status, verdict]);
  expect(reply.message).toMatch(sentence);
  expect(JSON.stringify(reply)).not.toContain('tree-1');
});

test('a check that changed the files vouches for nothing, even at once', async () => {
  const { start, begin, report } = await openWorktrees();
  const started = start({ worktree: true });
  await report(await begin(), 'completed', { ...answer('Done'), check: { ...checkOf(), stale: true } });
  expect(await started).toMatchObject({ status: 'warning', data: { check: { passed: null, stale: true } } });
});

test('a repeated key does not vouch for an old verdict', async () => {
  const { start, queue, begin, report, during } = await openWorktrees();
  const args = { worktree: true, idempotency_key: 'k' };
  const id = await queue(args);
  await report(await begin(), 'completed', { ...answer('Done'), worktree: worktreeOf(id), check: checkOf() });
  expect((await during(start(args), content('tree-2'))).data.check.stale).toBe(true);
});

test('a silent runner is asked about all sessions at once', async () => {
  const { call, finished, relay } = await openWorktrees();
  const session_ids = [];
  while (session_ids.length < 10) session_ids.push(await finished({ check: checkOf() }));
  let release;
  const allAsked = new Promise((resolve) => (release = resolve));
  let asked = 0;
  relay.use(
    http.post('*/jobs', async () => {
      if (++asked === session_ids.length) release();
      await allAsked;
      return HttpResponse.json({
        job: {
          job_id: 'job_1',
          request: { kind: 'inspect', session_id: 'x' },
          status: 'completed',
          hostname: 'host',
          ...content('tree-2'),
        },
      });
    }),
  );
  const { data } = await call('wait_for_agent_sessions', { session_ids });
  expect(data.ended.map(({ check }) => check.stale)).toEqual(session_ids.map(() => true));
});

test('a failed check is an error with the output, the claim, the worktree and the next step', async () => {
  const { call, queue, begin, report, onTerminal } = await openWorktrees();
  const session_id = await queue({ worktree: true });
  const worktree = worktreeOf(session_id, { branch: KEY });
  await report(await begin(), 'failed', {
    error: 'It still fails.',
    ...answer('All pass'),
    worktree,
    check: FAILED_CHECK,
  });
  const { error, data } = await call('get_agent_session_result', { session_id });
  expect(error).toMatchObject({
    message: expect.stringMatching(/failed its check \(exit status 1, 3 attempts\).*claim.*It still fails/),
    hint: expect.stringContaining('resume_agent_session'),
  });
  expect(data).toMatchObject({
    result_text: 'All pass',
    worktree,
    check: { passed: false, output: '1 failed with [redacted]' },
  });
  expect(await call('wait_for_agent_sessions', { session_ids: [session_id] })).toMatchObject({
    status: 'warning',
    message: expect.stringMatching(/^1 of 1 session ended\. 1 failed the check/),
    data: { ended: [{ result_text: 'All pass', check: { passed: false } }] },
  });
  const { status, stdout } = await onTerminal(`get-agent-session-result ${session_id}`);
  expect([status, stdout]).toEqual([1, expect.stringMatching(/\$ npm test\n1 failed[^]*check +failed/)]);
});

test('a failed set-up shows the start and the end of what it printed', async () => {
  const { call, queue, poll, report } = await openWorktrees();
  const session_id = await queue({ worktree: true });
  const setup = { command: 'npm ci', passed: false, exit_status: 2, output: `First${'語'.repeat(7900)}last` };
  await report((await poll()).run, 'failed', { error: 'The set-up failed.', undelivered: true, setup });
  const { error, data } = await call('get_agent_session_result', { session_id });
  expect(error.hint).toMatch(/never got the task. Correct setup/);
  expect(data.setup.output).toMatch(/^First語+\n\[…\]\n語+last$/);
});

test('results, the status and lists show a merge that came after the turn', async () => {
  const { call, finished, during, piped } = await openWorktrees();
  const session_id = await finished();
  const worktrees = [{ session_id, worktree: worktreeOf(session_id, { merged_commit: COMMIT }) }];
  await during(call('merge_agent_sessions', { session_ids: [session_id] }), {
    result: { results: [mergedRow(session_id)] },
    worktrees,
  });
  const result = await call('get_agent_session_result', { session_id });
  expect([result.message, result.data.worktree]).toEqual([
    `Session ${session_id} answered.`,
    worktrees[0].worktree,
  ]);
  const summary = { ...worktrees[0].worktree, changed_files: undefined, merged_at: expect.any(String) };
  expect((await call('get_agent_session_status', { session_id })).data.worktree).toEqual(summary);
  expect((await call('list_agent_sessions')).data.sessions[0].worktree).toEqual(summary);
  expect((await piped('list')).stdout).toMatch(/WORK\n.* merged\n/);
});
