// What a runner reports about worktrees, for tests that play the runner.
import { openCommandLine } from '@quarterdeck/contract-suite';
import { server } from '../src/server.js';
import { answer, openOwn } from './own-coordinator.js';

export const COMMIT = 'c'.repeat(40);
/** It has the shape of a credential, and is none that is configured. */
export const KEY = `ghp_${'a1B2'.repeat(9)}`;

export const worktreeOf = (id, fields = {}) => ({
  path: `/home/me/worktrees/${id}`,
  branch: `quarterdeck/${id}`,
  base: 'b'.repeat(40),
  target: 'main',
  changed_files: ['a.txt'],
  removed: false,
  ...fields,
});

export const checkOf = (fields = {}) => ({
  command: 'npm test',
  passed: true,
  exit_status: 0,
  output: '3 passed',
  attempts: 1,
  content: 'tree-1',
  ...fields,
});
export const FAILED_CHECK = checkOf({
  passed: false,
  exit_status: 1,
  attempts: 3,
  output: `1 failed with ${KEY}`,
});

export const changesOf = (diff, fields = {}) => ({
  branch: 'fix',
  base: 'b'.repeat(40),
  target: 'main',
  files: [{ path: 'a.txt', status: 'modified', added: 1, removed: 0 }],
  file_count: 1,
  diff,
  diff_length: diff.length,
  conflicts: [],
  content: 'tree-1',
  check: null,
  warnings: [],
  ...fields,
});

export const mergedRow = (session_id, fields = {}) => ({
  session_id,
  outcome: 'merged',
  commit: COMMIT,
  conflicts: [],
  into: 'main',
  message: 'Merged into main.',
  check: checkOf(),
  ...fields,
});

export const PUBLISHED = {
  branch: 'fix',
  remote: 'origin',
  commit: COMMIT,
  pull_request_url: 'https://example.com/pull/1',
  pull_request: 'opened',
  warnings: [],
};

export const refOf = (id) => `refs/quarterdeck/discarded/${id}`;
export const discarded = (id) => ({ ref: refOf(id), removed: true, warnings: [] });
export const heldOf = (session_id, state) => ({
  session_id,
  path: worktreeOf(session_id).path,
  branch: worktreeOf(session_id).branch,
  repository: '/srv/project',
  state,
});

export const as = (sessionId) => ({ headers: { 'x-agent-session-id': sessionId } });

/** `openOwn`, with a command line and the steps that tests of worktrees share. */
export async function openWorktrees() {
  const own = await openOwn();
  return {
    ...own,
    ...openCommandLine(server, { AGENT_ORCHESTRATOR_API_URL: own.url }),
    /** Gives the id of a session that has worked in a worktree. */
    async finished(fields = {}, options = {}) {
      const id = await own.queue({ worktree: true }, options);
      await own.report(await own.begin(), 'completed', {
        ...answer('Done'),
        worktree: worktreeOf(id),
        ...fields,
      });
      return id;
    },
    /** Awaits a call or a command while the runner does a job for each outcome. */
    async during(pending, ...outcomes) {
      for (const outcome of outcomes) await own.doJob(outcome);
      return pending;
    },
  };
}
