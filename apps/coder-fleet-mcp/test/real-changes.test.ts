import { describe, expect, test } from 'vitest';
import { fleetOn } from './fleet.js';

const DIFF = [
  'diff --git a/src/login.ts b/src/login.ts',
  '--- a/src/login.ts',
  '+++ b/src/login.ts',
  '@@ -1 +1,2 @@',
  "-redirect('/');",
  '+const target = returnTo;',
  '+redirect(target);',
  '',
].join('\n');

describe.each(['esr', 'chats'])('on %s', (generation) => {
  async function agent(seed) {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgent({ name: 'fix', ...seed });
    return {
      changes: async () => (await call('get_agent_changes', { agent_name: 'fix' })).data,
      dryRun: () => call('delete_agent', { agent_name: 'fix', dry_run: true }),
    };
  }
  const uncommitted = { workingTree: [{ branch: 'fix-login', diff: DIFF }] };

  test.each([
    ['knows no branch', {}],
    ['cannot read the git host', { changes: { branch: 'fix-login', diff: DIFF, unlinked: true } }],
  ])('the diff of a stopped agent is null when Coder %s', async (_, seed) => {
    const { changes } = await agent({ state: 'stopped', ...seed });
    expect((await changes()).diff).toBeNull();
  });

  test('the changes include uncommitted work', async () => {
    const { changes } = await agent(uncommitted);
    expect(await changes()).toMatchObject({
      diff: expect.stringContaining('+redirect(target);'),
      files: [{ path: 'src/login.ts', status: expect.any(String), added: 2, removed: 1 }],
    });
  });

  test('a dry run of a deletion warns of uncommitted work', async () => {
    const { dryRun } = await agent(uncommitted);
    expect(await dryRun()).toMatchObject({ status: 'warning', data: { changes_without_pull_request: true } });
  });

  test.each([
    ['the workspace is stopped', { ...uncommitted, state: 'stopped' }],
    ['git has only fetched', { changes: { branch: 'main' } }],
  ])('a dry run of a deletion claims nothing about changes when %s', async (_, seed) => {
    const { dryRun } = await agent(seed);
    expect((await dryRun()).data.changes_without_pull_request).toBeNull();
  });
});
