import { API_LEVEL_HEADER } from '@quarterdeck/coordinator-protocol';
import { http } from 'msw';
import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';
import { answer, openOwn } from '../../../test/own-coordinator.js';
import { worktreeOf } from '../../../test/worktree-results.js';

const EMPTY = { copy: [], setup: '', check: '', max_fix_attempts: 0, check_timeout_seconds: 5 };
const OPTIONS = { base: 'main', branch: 'fix', ...EMPTY };
const TOOLS = {
  get_agent_session_changes: { session_id: 'ses_1' },
  publish_agent_session: { session_id: 'ses_1' },
  merge_agent_sessions: { session_ids: ['ses_1'] },
  discard_agent_sessions: { session_ids: ['ses_1'] },
};
const refusal = (code, name) => ({ code, message: expect.stringContaining(name) });

test('the options reach the runner, empty ones too, and a resume changes them', async () => {
  const { call, queue, begin, report } = await openOwn();
  const session_id = await queue({ worktree: true, ...OPTIONS });
  const run = await begin();
  expect(run.worktree_plan).toMatchObject(OPTIONS);
  await report(run, 'completed', { ...answer('Done'), worktree: worktreeOf(session_id) });
  await call('resume_agent_session', {
    session_id,
    prompt: 'More',
    mode: 'async_poll',
    check: 'make',
    merge_target: true,
  });
  expect(await begin()).toMatchObject({ merge_target: true, worktree_plan: { check: 'make' } });
});

test('without a worktree each is refused by name, as is a value that is unsafe', async () => {
  const { call, start, queue, begin, report, send } = await openOwn();
  for (const [name, value] of Object.entries(OPTIONS))
    expect((await start({ [name]: value })).error).toMatchObject(refusal('invalid_input', name));
  for (const [name, value] of Object.entries({ base: '--all', copy: ['../x'], check: 'a\0' }))
    expect((await start({ worktree: true, [name]: value })).error).toMatchObject(
      refusal('invalid_input', name),
    );
  const session_id = await queue();
  await report(await begin(), 'completed', answer('Done'));
  const { error } = await call('resume_agent_session', { session_id, prompt: 'More', check: 'make' });
  expect(error).toMatchObject(refusal('invalid_input', 'check'));
  expect((await send('/runs')).runs).toHaveLength(1);
});

test("upstream's coordinator is sent none of them, and no job", async () => {
  const { coordinator, call, start, resume } = await openFacade();
  for (const [name, value] of Object.entries(OPTIONS))
    expect((await start({ worktree: true, [name]: value })).error).toMatchObject(
      refusal('not_configured', name),
    );
  for (const [name, value] of Object.entries({ ...EMPTY, merge_target: true }))
    expect((await resume(coordinator.add('finished'), { [name]: value })).error).toMatchObject(
      refusal('not_configured', name),
    );
  for (const [tool, args] of Object.entries(TOOLS))
    expect((await call(tool, args)).error).toMatchObject(refusal('not_configured', tool));
  expect(coordinator.bodies).toEqual([]);
});

test('ours at level 2 is refused only what it does not know', async () => {
  const { relay, forward, start, call } = await openOwn();
  relay.use(
    http.all('*', async ({ request }) => {
      const { body, status, headers } = await forward(request);
      return new Response(body, {
        status,
        headers: { ...Object.fromEntries(headers), [API_LEVEL_HEADER]: '2' },
      });
    }),
  );
  const args = { worktree: true, ask: true, mode: 'async_poll' };
  expect((await start({ ...args, check: '' })).error.message).toContain('does not know check, so');
  expect((await call('merge_agent_sessions', TOOLS.merge_agent_sessions)).error.hint).toContain('restart');
  expect((await start(args)).status).toBe('ok');
});
