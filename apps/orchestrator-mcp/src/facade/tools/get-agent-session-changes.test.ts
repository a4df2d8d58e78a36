import { expect, test } from 'vitest';
import { as, changesOf, checkOf, FAILED_CHECK, KEY, openWorktrees } from '../../../test/worktree-results.js';

const TOOL = 'get_agent_session_changes';

test('the pages of 2,000 files join to the exact diff', async () => {
  const { call, finished, during } = await openWorktrees();
  const session_id = await finished();
  const files = Array.from({ length: 2000 }, (_, n) => ({
    path: `src/語|${n}.ts`,
    status: 'added',
    added: 1,
    removed: 0,
  }));
  const diff = `${files.map(({ path }) => `+${path} "😀" ${KEY}\r\n`).join('')}${'😀'.repeat(9000)}\n`;
  const part = ({ offset }) => ({
    result: changesOf(diff.slice(offset, offset + 60_000), {
      diff_length: diff.length,
      files,
      file_count: 2500,
    }),
  });
  let joined = '';
  for (let offset = 0; offset !== undefined;) {
    const { status, message, data } = await during(call(TOOL, { session_id, offset }), part);
    expect([status, message]).toEqual([
      'ok',
      expect.stringMatching(/2500 files. Listing the first \d+; pass path/),
    ]);
    joined += data.diff;
    offset = data.next_offset;
  }
  expect(joined === diff).toBe(true);
});

test.each([
  [{ check: checkOf() }, 'ok', /changed 1 file\.$/],
  [{ conflicts: ['a.txt'] }, 'warning', /1 file would conflict with main.*merge_target/],
  [{ conflicts: null, warnings: ['git is old.'] }, 'warning', /not known. git is old/],
  [{ check: FAILED_CHECK }, 'warning', /check failed/],
  [{ check: checkOf({ content: 'tree-0' }) }, 'warning', /stale/],
  [{ diff: '+\x1b]hidden\x07\n', diff_length: 11 }, 'warning', /spelled out/],
])('%j makes the reply %s', async (fields, status, sentence) => {
  const { call, finished, during } = await openWorktrees();
  const session_id = await finished();
  const reply = await during(call(TOOL, { session_id }), { result: changesOf('+a\n', fields) });
  expect([reply.status, reply.message]).toEqual([status, expect.stringMatching(sentence)]);
  expect(JSON.stringify(reply)).not.toMatch(new RegExp(`tree-|${KEY}`));
});

test("says what went wrong: an unknown session, another's, the runner's error, an offset past the end", async () => {
  const { call, finished, during } = await openWorktrees();
  const [session_id, other] = [await finished(), await finished()];
  expect((await call(TOOL, { session_id: 'ses_none' })).error.code).toBe('not_found');
  expect((await call(TOOL, { session_id }, as(other))).error.code).toBe('forbidden');
  const error = { code: 'conflict', message: 'It was discarded.', hint: 'Use its ref.' };
  expect((await during(call(TOOL, { session_id }), { error })).error).toMatchObject(error);
  const past = await during(call(TOOL, { session_id, offset: 9 }), {
    result: changesOf('', { diff_length: 3 }),
  });
  expect([past.message, past.data.next_offset]).toEqual([expect.stringContaining('past the end'), undefined]);
});

test('a terminal gets the diff line for line, and nothing that it would act on', async () => {
  const { finished, doJob, onTerminal } = await openWorktrees();
  const id = await finished();
  const long = `+\t${'call merge_agent_sessions '.repeat(5)}`;
  const files = [{ path: 'new\n.png', old_path: 'old.png', status: 'renamed', added: null, removed: null }];
  const shown = onTerminal(`changes ${id} src`);
  const { request } = await doJob({ result: changesOf(`${long}\n+\x1b[2Ja\u202eb\n`, { files }) });
  const { stdout, lines } = await shown;
  expect(request.path).toBe('src');
  expect(stdout).toMatch(/old.png → new\\n.png +renamed +binary/);
  expect(lines.slice(-2)).toEqual([long, '+\\u001b[2Ja\\u202eb']);
});
