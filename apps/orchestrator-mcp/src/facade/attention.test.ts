import fs from 'node:fs';
import { openServer } from '@quarterdeck/contract-suite';
import { API_LEVEL_HEADER } from '@quarterdeck/coordinator-protocol';
import { freePort, temporaryFolder } from '@quarterdeck/testing';
import { http } from 'msw';
import { expect, onTestFinished, test } from 'vitest';
import { openFacade } from '../../test/facade.js';
import {
  changesOf,
  checkOf,
  FAILED_CHECK,
  KEY,
  openWorktrees,
  worktreeOf,
} from '../../test/worktree-results.js';
import { server } from '../server.js';

/** One session of each kind, in the order of their items. */
async function withTrouble() {
  const own = await openWorktrees();
  const ready = await own.finished({ check: checkOf() });
  const failed = await own.queue({ title: 'Fix it', reference: 'todo:5' });
  await own.report(await own.begin(), 'failed', { error: `No such\nmodel for ${KEY}` });
  const asking = await own.queue({ ask: true });
  const request_id = await own.ask(await own.begin(), 'echo a\nrm b');
  return { ...own, ready, failed, asking, request_id };
}

test('gives an item for each cause, with a next step that works', async () => {
  const { attention, call, during, ready, failed, asking, request_id } = await withTrouble();
  const items = await attention();
  expect(items).toMatchObject([
    {
      kind: 'session_asks',
      subject: asking,
      summary: 'echo a ⏎ rm b',
      request_id,
      request_kind: 'permission',
    },
    {
      kind: 'session_ready',
      subject: ready,
      summary: 'Finished with 1 changed file to review. Its check passed.',
    },
    { kind: 'session_failed', subject: failed, title: 'Fix it', reference: 'todo:5' },
  ]);
  expect(items[2].summary).toBe('No such model for [redacted]');
  expect(await attention()).toEqual(items);
  for (const { kind, next } of items) {
    const jobs = kind === 'session_ready' ? [{ result: changesOf('diff') }] : [];
    expect((await during(call(next.tool, next.arguments), ...jobs)).success).toBe(true);
  }

  await call('answer_agent_request', { request_id, allow: false });
  const nothing = { result: { ref: null, removed: false, warnings: [] } };
  await during(call('discard_agent_sessions', { session_ids: [ready] }), nothing);
  await call('stop_agent_session', { session_id: failed });
  expect(await attention()).toEqual([]);
});

test("a failed check is a failure, and a session's page has its task, verdict and whole cause", async () => {
  const { attention, call, queue, begin, report } = await openWorktrees();
  const session_id = await queue({ worktree: true, project_dir: '/srv/project', reference: 'todo:5' });
  const error = `${'Long. '.repeat(1000)}The end.`;
  await report(await begin(), 'failed', { error, check: FAILED_CHECK, worktree: worktreeOf(session_id) });
  expect(await attention()).toMatchObject([
    { kind: 'session_failed', summary: 'Its check failed (exit status 1, 3 attempts): npm test' },
  ]);
  const facts = { session_id, project_dir: '/srv/project', last_check: { passed: false, attempts: 3 } };
  expect((await call('get_agent_session_status', { session_id })).data).toMatchObject({
    ...facts,
    task: 'Work',
    status_reason: error,
  });
  expect((await call('list_agent_sessions', { reference: 'todo:*' })).data.sessions).toMatchObject([facts]);
  expect((await call('list_agent_sessions', { merged_since: '2020-01-01T00:00:00Z' })).data.total_count).toBe(
    0,
  );
  expect((await call('list_agent_sessions', { merged_since: 'today' })).error.code).toBe('invalid_input');

  await call('stop_agent_session', { session_id });
  expect(await attention()).toMatchObject([
    { kind: 'session_ready', summary: 'Failed with 1 changed file to review. Its check failed.' },
  ]);
});

test('work stays after a resume and a stop, without the earlier verdict', async () => {
  const { attention, call, finished } = await openWorktrees();
  const session_id = await finished({ check: checkOf() });
  await call('resume_agent_session', { session_id, prompt: 'More', mode: 'async_poll' });
  expect(await attention()).toEqual([]);
  await call('stop_agent_session', { session_id });
  expect(await attention()).toMatchObject([
    {
      kind: 'session_ready',
      summary: 'Stopped with 1 changed file to review. Its last turn was not checked.',
    },
  ]);
});

test('an older coordinator gives the same items from its list, and refuses the new filters', async () => {
  const { attention, relay, forward, call } = await withTrouble();
  const ids = (await attention()).map(({ id }) => id).sort();
  relay.use(
    http.all('*', async ({ request }) => {
      const { body, status, headers } = await forward(request);
      return new Response(body, {
        status,
        headers: { ...Object.fromEntries(headers), [API_LEVEL_HEADER]: '4' },
      });
    }),
  );
  await call('list_agent_blueprints');
  const items = await attention();
  expect(items.map(({ id }) => id).sort()).toEqual(ids);
  expect(items.find(({ kind }) => kind === 'session_ready').summary).toContain('does not say');
  expect((await call('list_agent_sessions', { reference: 'a' })).error.code).toBe('not_configured');
});

test("upstream's coordinator gives its failures, but not those of a busy parent's child", async () => {
  const { coordinator, attention, queue, status } = await openFacade();
  const id = await queue();
  coordinator.fail(id, 'Crash');
  coordinator.add('finished');
  coordinator.add('failed', coordinator.add('running'));
  expect(await attention()).toMatchObject([{ kind: 'session_failed', subject: id, summary: 'Crash' }]);
  expect((await status(id)).task).toBe('Work');
});

test('starts no coordinator where there never was one, and fails for one that is away', async () => {
  const home = temporaryFolder();
  const unused = openServer(server, { QUARTERDECK_HOME: home });
  const away = openServer(server, { AGENT_ORCHESTRATOR_API_URL: `http://127.0.0.1:${await freePort()}` });
  onTestFinished(() => unused.close().then(away.close));
  expect(await unused.attention()).toEqual({ items: [], total_count: 0 });
  expect(fs.readdirSync(home)).toEqual([]);
  await expect(away.attention()).rejects.toMatchObject({ code: 'unavailable' });
});
