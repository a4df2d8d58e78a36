import type { Demands, Registration } from '@quarterdeck/coordinator-protocol';
import { expect, test } from 'vitest';
import { runnerMatches, whyNoMatch } from './index.js';

const runner: Registration = {
  hostname: 'a',
  project_dir: '/p',
  executor_profile: 'default',
  executor: { type: 'autonomous' },
  tags: ['linux', 'gpu'],
};

test.each<[Partial<Registration>, Demands, string | undefined]>([
  [{}, { hostname: 'a', project_dir: '/p', executor_type: 'autonomous', tags: ['gpu'] }, undefined],
  [{}, { hostname: 'b' }, 'lacks the hostname "b"'],
  [{}, { project_dir: '/q' }, 'lacks the project_dir "/q"'],
  [{}, { tags: ['gpu', 'cuda'] }, 'lacks the tag "cuda"'],
  [{}, { executor_profile: 'codex' }, 'lacks the executor_profile "codex"'],
  [{ profiles: [{ name: 'codex', description: '' }] }, { executor_profile: 'codex' }, undefined],
  [{ executor: null }, { executor_type: 'autonomous' }, 'lacks the executor_type "autonomous"'],
  [{ executor_types: ['procedural'] }, { executor_type: 'procedural' }, undefined],
  [{ require_matching_tags: true }, { tags: [] }, 'takes only runs that demand one of its tags'],
  [{ require_matching_tags: true }, { tags: ['gpu'] }, undefined],
])('a runner with %j, asked for %j: %s', (changes, demands, reason) => {
  expect(whyNoMatch({ ...runner, ...changes }, demands)).toBe(reason);
  expect(runnerMatches({ ...runner, ...changes }, demands)).toBe(reason === undefined);
});
