import { expect, test } from 'vitest';
import { as, openWorktrees, PUBLISHED } from '../../../test/worktree-results.js';

const TOOL = 'publish_agent_session';

test.each([
  [{}, 'ok', 'and opened a pull request.'],
  [{ pull_request: 'existing' }, 'ok', 'where it already has a pull request.'],
  [
    { pull_request: 'none', pull_request_url: null, warnings: ['gh is not installed.'] },
    'warning',
    'but opened no pull request. gh is not installed.',
  ],
])('says what happened for %j', async (fields, status, ending) => {
  const { call, finished, doJob } = await openWorktrees();
  const session_id = await finished();
  const result = { ...PUBLISHED, ...fields };
  const [reply, job] = await Promise.all([call(TOOL, { session_id, remote: 'origin' }), doJob({ result })]);
  expect(job.request.remote).toBe('origin');
  expect(reply).toMatchObject({
    status,
    message: `Pushed fix to origin, ${ending}`,
    data: { branch: 'fix', pull_request_url: result.pull_request_url },
  });
});

test('a terminal gets the address, and a caller that only names itself nothing', async () => {
  const { call, finished, during, onTerminal } = await openWorktrees();
  const parent = await finished();
  const session_id = await finished({}, as(parent));
  expect((await call(TOOL, { session_id }, as(parent))).error.code).toBe('forbidden');
  const { lines } = await during(onTerminal(`publish ${session_id}`), { result: PUBLISHED });
  expect(lines.at(-1)).toBe(PUBLISHED.pull_request_url);
});
