import { http, HttpResponse } from 'msw';
import { expect, test } from 'vitest';
import { as, discarded, heldOf, openWorktrees, refOf, worktreeOf } from '../../../test/worktree-results.js';

const TOOL = 'discard_agent_sessions';
const discard = ({ session_id }) => ({ result: discarded(session_id) });

test('one failure stops no other, and only a session that was discarded is deleted', async () => {
  const { call, finished, during } = await openWorktrees();
  const [bad, good] = [await finished(), await finished()];
  const error = { code: 'conflict', message: 'It is locked.', hint: 'Unlock it.' };
  const outcome = (request) => (request.session_id === bad ? { error } : discard(request));
  expect(
    await during(call(TOOL, { session_ids: [bad, good], delete: true }), outcome, outcome),
  ).toMatchObject({
    status: 'error',
    message: expect.stringMatching(`Discarded 1 of 2.*git branch NAME ${refOf(good)}`),
    data: {
      results: [
        { session_id: bad, success: false, ref: null, error },
        { session_id: good, success: true, ref: refOf(good), deleted: true },
      ],
    },
  });
  expect((await call('list_agent_sessions')).data.sessions).toMatchObject([{ session_id: bad }]);
});

test('names the ref that keeps what a merge would leave out', async () => {
  const { call, finished, during } = await openWorktrees();
  const [id, extras_ref] = [await finished(), 'refs/quarterdeck/extras/one'];
  const { data } = await during(call(TOOL, { session_ids: [id] }), {
    result: { ...discarded(id), extras_ref },
  });
  expect(data.results).toMatchObject([{ extras_ref, message: expect.stringContaining(extras_ref) }]);
});

test('says when there was nothing to remove', async () => {
  const { call, finished, during } = await openWorktrees();
  const session_ids = [await finished(), await finished()];
  const nothing = { result: { ref: null, removed: false, warnings: [] } };
  const { status, message } = await during(call(TOOL, { session_ids }), nothing, nothing);
  expect([status, message]).toEqual(['ok', expect.stringMatching(/2 had nothing left to remove\.$/)]);
});

test('a deletion that fails is a failure that still gives the ref', async () => {
  const { call, finished, during, relay } = await openWorktrees();
  const id = await finished();
  relay.use(http.delete('*/sessions/*', () => HttpResponse.json({ detail: 'No' }, { status: 403 })));
  const { data } = await during(call(TOOL, { session_ids: [id], delete: true }), discard);
  expect(data.results).toMatchObject([
    { success: false, ref: refOf(id), message: expect.stringContaining('not deleted') },
  ]);
});

test('deleting all names the worktrees that stay, which can still be listed and discarded', async () => {
  const { call, finished, during, doJob, onTerminal } = await openWorktrees();
  const id = await finished();
  await finished({ worktree: worktreeOf('empty', { removed: true }) });
  const { path, branch } = worktreeOf(id);
  const row = {
    name: id,
    status: 'warning',
    message: expect.stringContaining(path),
    worktree: { path, branch },
  };
  expect(await call('delete_all_agent_sessions')).toMatchObject({
    error: { message: expect.stringContaining(`1 session would stay: ${branch}.`) },
    data: { deleted_count: 0, results: [row] },
  });
  expect(await call('delete_all_agent_sessions', { confirm: true })).toMatchObject({
    status: 'warning',
    message: expect.stringContaining(`1 session stay: ${branch}. Call discard_agent_sessions`),
    data: { deleted_count: 2, skipped_count: 0, results: [row, { status: 'ok' }] },
  });

  const list = { result: { worktrees: [heldOf(id, 'unmerged')] } };
  expect((await during(call(TOOL), list)).data).toEqual({
    results: [],
    leftovers: [{ ...heldOf(id, 'unmerged'), hostname: 'host', reason: 'not_known_here' }],
  });
  expect((await during(onTerminal('discard'), list)).stdout).toMatch(new RegExp(`${id} +not known here`));
  const reply = call(TOOL, { session_ids: [id, 'ses_none'] });
  const { runner_id } = (await doJob(list)).request;
  expect((await doJob(discard)).request).toMatchObject({ session_id: id, runner_id });
  expect((await reply).data.results).toMatchObject([{ ref: refOf(id) }, { error: { code: 'not_found' } }]);
});

test('a caller that only names itself discards only its descendants, and lists nothing', async () => {
  const { call, finished, during } = await openWorktrees();
  const [parent, other] = [await finished(), await finished()];
  const child = await finished({}, as(parent));
  const { data } = await during(
    call(TOOL, { session_ids: [child, other, parent, 'ses_gone'] }, as(parent)),
    discard,
  );
  expect(data.results.map(({ error }) => error?.code)).toEqual([
    undefined,
    'forbidden',
    'forbidden',
    'not_found',
  ]);
  expect((await call(TOOL, {}, as(parent))).error.code).toBe('forbidden');
});
