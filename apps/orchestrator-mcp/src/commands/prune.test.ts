import { expect, test } from 'vitest';
import { discarded, heldOf, openWorktrees, refOf } from '../../test/worktree-results.js';

async function open() {
  const own = await openWorktrees();
  const [merged, unmerged, busy] = [
    await own.finished(),
    await own.finished(),
    await own.queue({ worktree: true }),
  ];
  await own.begin();
  const gone = heldOf('ses_zgone', 'unmerged');
  const worktrees = [
    heldOf(merged, 'merged'),
    heldOf(unmerged, 'unmerged'),
    heldOf(busy, 'merged'),
    gone,
    gone,
  ];
  return { ...own, merged, list: { result: { worktrees } } };
}

test('clears what deleted sessions and merged ones at rest left, and prints each ref', async () => {
  const { piped, during, merged, list } = await open();
  const requests = [];
  const discard = (request) => (requests.push(request), { result: discarded(request.session_id) });
  const { status, stdout } = await during(piped('prune'), list, discard, discard);
  expect(requests).toMatchObject([
    { session_id: merged, only_if_merged: true },
    { session_id: 'ses_zgone', only_if_merged: false, runner_id: expect.any(String) },
  ]);
  expect(status).toBe(0);
  expect(stdout).toMatch(
    new RegExp(
      `${refOf(merged)}[^]*not known here[^]*${refOf('ses_zgone')}[^]*Cleared 2 leftovers.*another coordinator.*git branch`,
    ),
  );
});

test('a dry run only lists, also in read-only mode, and names a runner that it could not ask', async () => {
  const { piped, during, send, merged, list } = await open();
  await send('/runner/register', {
    hostname: 'old',
    project_dir: '/',
    executor_profile: 'default',
    executor: {},
  });
  expect((await piped('prune --read-only')).status).toBe(1);
  expect(JSON.parse((await during(piped('prune --dry-run --json --read-only'), list)).stdout)).toMatchObject({
    status: 'warning',
    message: expect.stringMatching(/^Would clear 2.*on old \(it is too old\)/),
    data: { results: [{ session_id: merged, reason: 'merged', ref: null }, { reason: 'not_known_here' }] },
  });
});

test('a failure stops no other, and fails the command', async () => {
  const { piped, during, list } = await open();
  const error = { code: 'conflict', message: 'It has new work.', hint: 'Merge it.' };
  const { status, stdout, stderr } = await during(
    piped('prune'),
    list,
    { error },
    { result: discarded('ses_zgone') },
  );
  expect([status, stdout, stderr]).toEqual([
    1,
    expect.stringMatching(/Error: It has new work[^]*Discarded ses_zgone/),
    expect.stringContaining('Cleared 1 of 2'),
  ]);
  expect((await during(piped('prune'), { error })).stdout).toMatch(
    /^Warning: Found nothing.*could not be asked/,
  );
});
