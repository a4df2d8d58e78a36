import { http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { as, checkOf, FAILED_CHECK, KEY, mergedRow, openWorktrees } from '../../../test/worktree-results.js';

const TOOL = 'merge_agent_sessions';
const rows = (...results) => ({ result: { results } });

test.each([
  [{}, 'ok', /^Merged 1 of 1 session\.$/, true],
  [{ outcome: 'nothing_to_merge', check: null }, 'ok', /Nothing to merge: ses_/, undefined],
  [{ check: null }, 'warning', /unchecked: ses_/, false],
  [{ warnings: ['Odd.'] }, 'warning', /With warnings/, true],
  [{ outcome: 'conflict', conflicts: ['a'] }, 'warning', /^Merged 0.*Conflict: ses_/, undefined],
  [{ outcome: 'check_failed', check: FAILED_CHECK }, 'warning', /Check failed: ses_/, undefined],
  [{ outcome: 'blocked', blocking_files: ['a'] }, 'warning', /Blocked: ses_/, undefined],
])('a row with %j makes the reply %s', async (fields, status, sentence, checked) => {
  const { call, finished, during } = await openWorktrees();
  const id = await finished();
  const reply = await during(call(TOOL, { session_ids: [id, id] }), rows(mergedRow(id, fields)));
  expect([reply.status, reply.message, reply.data.results[0].checked]).toEqual([
    status,
    expect.stringMatching(sentence),
    checked,
  ]);
  expect(JSON.stringify(reply)).not.toMatch(new RegExp(`tree-|${KEY}`));
});

test('a check that changed files is shown as stale, and leaves the merge unchecked', async () => {
  const { call, finished, during } = await openWorktrees();
  const id = await finished();
  const row = mergedRow(id, { check: checkOf({ stale: true }) });
  const { data } = await during(call(TOOL, { session_ids: [id] }), rows(row));
  expect(data.results).toMatchObject([{ checked: false, check: { stale: true } }]);
});

test('50 rows with long outputs and lists all fit', async () => {
  const { call, queue, send, during } = await openWorktrees();
  const session_ids = [];
  while (session_ids.length < 50) session_ids.push(await queue());
  for (const id of session_ids) await send(`/sessions/${id}/stop`, {});
  const check = checkOf({
    passed: false,
    exit_status: 1,
    command: 'x'.repeat(900),
    output: `${'語\n'.repeat(3000)}End`,
  });
  const conflicts = Array.from({ length: 200 }, (_, n) => `src/${n}.ts`);
  const results = session_ids.map((id) =>
    mergedRow(id, { outcome: 'check_failed', message: 'Why. '.repeat(90), check, conflicts }),
  );
  const { message, data } = await during(call(TOOL, { session_ids }), rows(...results));
  expect(message).toMatch(/fewer sessions at a time show more\.$/);
  expect(data.results.map((row) => [row.session_id, row.check.output.slice(-3)])).toEqual(
    session_ids.map((id) => [id, 'End']),
  );
});

test('a wait that runs out gives the rows so far, and merge_id waits on to a failure midway', async () => {
  const { call, finished, beginJob, reportJob } = await openWorktrees();
  const session_ids = [await finished(), await finished()];
  const first = call(TOOL, { session_ids, into: 'next', timeout_seconds: 1 });
  const job = await beginJob();
  await reportJob(job, { status: 'running', activity: 'Checking.', ...rows(mergedRow(session_ids[0])) });
  const merge_id = job.job_id;
  expect(await first).toMatchObject({
    status: 'warning',
    message: expect.stringContaining(merge_id),
    data: { merge_id },
  });
  for (const other of [{ into: 'main' }, { dry_run: true }, { session_ids: ['ses_1'] }])
    expect((await call(TOOL, { merge_id, ...other })).error.code).toBe('invalid_input');

  const updates = [];
  const error = { code: 'unavailable', message: 'The runner died.', hint: 'Call again.' };
  const progress = (update) => updates.push(update) === 1 && reportJob(job, { status: 'failed', error });
  expect(await call(TOOL, { merge_id, session_ids }, { progress })).toMatchObject({
    error: { ...error, message: 'The runner died. Before that: Merged 1 of 2 sessions.' },
    data: { results: [{ outcome: 'merged' }], pending: [session_ids[1]] },
  });
  expect(updates[0]).toEqual({ message: 'Checking.', done: 1, total: 2 });
});

test('a wait outlasts an outage, and one that cannot go on keeps the id', async () => {
  const { call, finished, relay } = await openWorktrees();
  const session_ids = [await finished()];
  const job = {
    job_id: 'job_1',
    request: { kind: 'merge', session_ids },
    status: 'running',
    hostname: 'host',
  };
  const refusal = (code, status) =>
    HttpResponse.json(
      { error: { code, message: 'No.', hint: 'Hm.', reason: 'database_unwritable' } },
      { status },
    );
  const replies = [refusal('unavailable', 503), refusal('forbidden', 403)];
  relay.use(
    http.post('*/jobs', () => HttpResponse.json({ job })),
    http.get('*/jobs/job_1', () => replies.shift()),
  );
  expect(await call(TOOL, { session_ids })).toMatchObject({
    error: { code: 'forbidden', hint: expect.stringContaining('job_1') },
    data: { merge_id: 'job_1', pending: session_ids },
  });
});

test('refuses no sessions, an unknown merge, and a caller that only names itself', async () => {
  const { call, finished } = await openWorktrees();
  const parent = await finished();
  const child = await finished({}, as(parent));
  expect((await call(TOOL, { session_ids: [] })).error.code).toBe('invalid_input');
  expect((await call(TOOL, { session_ids: [parent, 'ses_none'] })).error.message).toMatch(
    /"ses_none"\. Nothing was merged/,
  );
  expect((await call(TOOL, { merge_id: 'job_none' })).error.code).toBe('not_found');
  expect((await call(TOOL, { session_ids: [child] }, as(parent))).error.code).toBe('forbidden');
});

test('a terminal takes several ids, and shows each outcome with its evidence', async () => {
  const { finished, doJob, onTerminal } = await openWorktrees();
  const [a, b] = [await finished(), await finished()];
  const shown = onTerminal(`merge ${a} ${b} --dry-run`);
  const failure = { outcome: 'check_failed', check: FAILED_CHECK, message: 'Call resume_agent_session.' };
  const { request } = await doJob(rows(mergedRow(a, { check: null }), mergedRow(b, failure)));
  expect(request).toMatchObject({ session_ids: [a, b], dry_run: true });
  expect((await shown).status).toBe(1);
  expect((await shown).stdout).toMatch(
    new RegExp(
      `^Warning: Would merge 1 of 2[^]*${a}: merged, unchecked[^]*resume-agent-session ${b}[^]*\\$ npm test\n1 failed`,
    ),
  );
});
