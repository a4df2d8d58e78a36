import { API_LEVEL_HEADER } from '@quarterdeck/coordinator-protocol';
import { temporaryFolder } from '@quarterdeck/testing';
import { http } from 'msw';
import { expect, test } from 'vitest';
import { openFacade } from '../../../test/facade.js';
import { answer, openOwn } from '../../../test/own-coordinator.js';
import { writeFiles } from '../../../test/shop.js';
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

/** Makes our coordinator name an older level in its replies. */
function lowerLevel({ relay, forward }, level) {
  relay.use(
    http.all('*', async ({ request }) => {
      const { body, status, headers } = await forward(request);
      return new Response(body, {
        status,
        headers: { ...Object.fromEntries(headers), [API_LEVEL_HEADER]: level },
      });
    }),
  );
}

test('ours at level 2 is refused only what it does not know', async () => {
  const own = await openOwn();
  const { start, call } = own;
  lowerLevel(own, '2');
  const args = { worktree: true, ask: true, mode: 'async_poll' };
  expect((await start({ ...args, check: '' })).error.message).toContain('does not know check, so');
  expect((await call('merge_agent_sessions', TOOLS.merge_agent_sessions)).error.hint).toContain('restart');
  expect((await start(args)).status).toBe('ok');
});

test("an older one is sent no run whose blueprint's sandbox or check it would drop, until it is upgraded", async () => {
  const folder = temporaryFolder();
  const define = (name, fields) =>
    writeFiles(folder, { [`${name}/agent.json`]: JSON.stringify({ name, description: '', ...fields }) });
  const env = { AGENT_ORCHESTRATOR_AGENTS_DIR: folder };
  const own = await openOwn(env, {}, env);
  const { start, call, queue, begin, report, send, relay } = own;
  lowerLevel(own, '1');
  define('boxed', {});
  const session_id = await queue({ agent_name: 'boxed' });
  await report(await begin(), 'completed', answer('Done'));

  define('boxed', { sandbox: true });
  define('checked', { check: 'make' });
  const boxed = { agent_name: 'boxed', mode: 'async_poll' };
  const checked = { agent_name: 'checked', mode: 'async_poll', worktree: true };
  const resume = { session_id, prompt: 'More', mode: 'async_poll' };
  for (const { error } of [await start(boxed), await call('resume_agent_session', resume)])
    expect(error).toMatchObject(refusal('not_configured', 'sandbox that the blueprint "boxed"'));
  expect((await start(checked)).error).toMatchObject(refusal('not_configured', 'would ignore check'));
  expect((await send('/runs')).runs).toHaveLength(1);
  expect((await start({ ...checked, worktree: false })).status).toBe('ok');

  relay.reset();
  expect((await start(boxed)).status).toBe('ok');
});

test('an older one is sent no run while AGENT_SANDBOX is set here', async () => {
  const own = await openOwn({}, {}, { AGENT_SANDBOX: 'true' });
  lowerLevel(own, '3');
  expect((await own.start()).error).toMatchObject(refusal('not_configured', 'AGENT_SANDBOX'));
  expect((await own.send('/runs')).runs).toEqual([]);
});
