import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { newHome } from './home.js';
import { newShop, put, type Shop, writeFiles } from './shop.js';

const PULL_REQUEST = 'https://github.com/acme/shop/pull/1';

/** Answers `pr create` as gh 2.102 does. */
const GH = `#!/bin/sh
if [ -e "$0.arguments" ]; then
  printf 'a pull request for branch "total" into branch "main" already exists:\\n${PULL_REQUEST}\\n' >&2
  exit 1
fi
echo "$*" > "$0.arguments"
echo ${PULL_REQUEST}
`;

const TICKETS = {
  tax: [
    put('tests/tax.sh', 'expect tax 2'),
    put('lib/tax.sh', 'tax() { echo 3; }'),
    'say All tests pass.',
    `later ${put('lib/tax.sh', 'tax() { echo 2; }')}`,
  ],
  greeting: [put('banner.txt', 'Welcome, freind'), 'sh git commit -qam "Greet the customer"'],
  harbour: [put('banner.txt', 'Welcome to the harbour')],
  rename: ['sh git mv lib/price.sh lib/cost.sh', 'sh sed -i s/price/cost/ lib/cost.sh tests/price.sh'],
  total: [put('lib/total.sh', 'total() { echo "$(price)0"; }'), put('tests/total.sh', 'expect total 100')],
  coupons: [put('coupons.txt', 'Committed'), 'sh git add . && git commit -qm Try', put('draft.txt', 'Draft')],
};

/** An origin that gh takes for GitHub's, and whose pushes go to a bare repository. */
function addOrigin({ git }: Shop) {
  const [bare, programs] = [temporaryFolder(), temporaryFolder()];
  git('clone', '--bare', '.', bare);
  git('remote', 'add', 'origin', 'https://github.com/acme/shop.git');
  git('remote', 'set-url', '--push', 'origin', bare);
  writeFiles(programs, { gh: GH }, 0o755);
  return {
    PATH: `${programs}:${process.env.PATH}`,
    tipOf: (branch: string) => git('-C', bare, 'rev-parse', branch),
    ghArguments: () => fs.readFileSync(path.join(programs, 'gh.arguments'), 'utf8'),
  };
}

test('a day of six tickets needs no shell', { timeout: 180_000 }, async () => {
  const shop = newShop();
  const { git, lines } = shop;
  const origin = addOrigin(shop);
  const [morning, usersWork] = [git('rev-parse', 'main'), shop.usersWork()];
  const home = newHome({ PATH: origin.PATH });
  expect((await home.cli(['trust', shop.folder])).status).toBe(0);
  const { call } = await home.connect();

  async function ok(tool: string, args: object) {
    const reply = await call(tool, { ...args });
    expect(reply.status, reply.text).toBe('ok');
    return reply.data;
  }
  const merge = async (session_ids: string[], dry_run = false) =>
    (await call('merge_agent_sessions', { session_ids, dry_run })).data.results;
  const outcomesOf = (results) => results.map(({ outcome }) => outcome);

  const ids: string[] = [];
  for (const [name, steps] of Object.entries(TICKETS)) {
    const ticket = { title: `Ticket ${name}`, branch: name, prompt: steps.join('\n') };
    const where = { project_dir: shop.folder, worktree: true, mode: 'async_poll' };
    ids.push((await ok('start_agent_session', { ...ticket, ...where })).session_id);
  }
  const [tax, greeting, harbour, rename, total, coupons] = ids;

  // Each passes by itself, but the claim about the tax was false at first.
  for (const session_id of ids) {
    expect((await ok('get_agent_session_result', { session_id, timeout_seconds: 50 })).check).toMatchObject({
      command: 'sh test.sh',
      passed: true,
      exit_status: 0,
      attempts: session_id === tax ? 2 : 1,
    });
  }
  const { result_text } = await ok('resume_agent_session', { session_id: tax, prompt: 'history' });
  expect(JSON.parse(result_text)[1]).toContain('FAIL: tax gave 3, not 2');

  // A review finds a typing error, and the feedback goes back.
  expect(await ok('get_agent_session_changes', { session_id: greeting })).toMatchObject({
    files: [{ path: 'banner.txt', status: 'modified', added: 1, removed: 1 }],
    diff: expect.stringContaining('-Welcome\n+Welcome, freind\n'),
    conflicts: [],
  });
  await ok('resume_agent_session', { session_id: greeting, prompt: put('banner.txt', 'Welcome, friend') });
  expect((await ok('get_agent_session_changes', { session_id: greeting })).diff).toContain(
    '-Welcome\n+Welcome, friend\n',
  );

  const queue = [tax, greeting, harbour, rename, total];
  const outcomes = ['merged', 'merged', 'conflict', 'merged', 'check_failed'];
  expect(outcomesOf(await merge(queue, true))).toEqual(outcomes);
  expect(git('rev-parse', 'main')).toBe(morning);
  const results = await merge(queue);
  expect(outcomesOf(results)).toEqual(outcomes);
  expect(results.slice(2)).toMatchObject([
    { commit: null, conflicts: ['banner.txt'] },
    { commit: git('rev-parse', 'main'), check: { passed: true } },
    { commit: null, check: { passed: false, output: expect.stringContaining('FAIL: total gave 0') } },
  ]);
  expect(shop.usersWork()).toEqual(usersWork);

  // Both go back to their agents, who find the target's work in their worktrees.
  const review = await call('get_agent_session_changes', { session_id: harbour });
  expect(review.data.conflicts).toEqual(['banner.txt']);
  await ok('resume_agent_session', {
    session_id: harbour,
    prompt: [
      'sh grep "^<<<<<<<" banner.txt && grep friend banner.txt',
      put('banner.txt', 'Welcome to the harbour, friend'),
    ].join('\n'),
  });
  await ok('resume_agent_session', { session_id: total, prompt: 'sh sed -i s/price/cost/ lib/total.sh' });

  const published = { branch: 'total', pull_request_url: PULL_REQUEST };
  expect(await ok('publish_agent_session', { session_id: total })).toMatchObject(published);
  expect(git('show', `${origin.tipOf('total')}:lib/total.sh`)).toContain('$(cost)');
  expect(origin.ghArguments()).toMatch(/^pr create .*--head[ =]total/);
  expect((await ok('publish_agent_session', { session_id: total })).pull_request).toBe('existing');

  expect(outcomesOf(await merge([harbour, total, tax]))).toEqual(['merged', 'merged', 'nothing_to_merge']);
  const [{ ref }] = (await ok('discard_agent_sessions', { session_ids: [coupons] })).results;
  const pruned = await home.cli(['prune']);
  expect(pruned.status, pruned.stderr).toBe(0);

  expect(lines('diff', '--name-status', '--no-renames', morning, 'main')).toEqual([
    'M\tbanner.txt',
    'A\tlib/cost.sh',
    'D\tlib/price.sh',
    'A\tlib/tax.sh',
    'A\tlib/total.sh',
    'M\ttests/price.sh',
    'A\ttests/tax.sh',
    'A\ttests/total.sh',
  ]);
  expect(['banner.txt', 'lib/tax.sh', 'lib/total.sh'].map(shop.read)).toEqual([
    'Welcome to the harbour, friend\n',
    'tax() { echo 2; }\n',
    'total() { echo "$(cost)0"; }\n',
  ]);
  expect(shop.usersWork()).toEqual(usersWork);
  expect(shop.worktrees()).toEqual([shop.folder]);
  expect(lines('for-each-ref', '--format=%(refname)', 'refs/heads')).toEqual(['refs/heads/main']);
  expect(lines('diff', '--name-only', morning, ref)).toEqual(['coupons.txt', 'draft.txt']);
  expect(git('log', '--all', '--format=%h', '--', '.env', 'deps')).toBe('');
  expect(origin.tipOf('main')).toBe(morning);
});
