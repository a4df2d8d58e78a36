import fc from 'fast-check';
import { expect, test } from 'vitest';
import { hunksOf, lineOf, modeChangeOf, sectionsFor, sectionsOf, withHiddenShown } from './diff.js';
import { lineKeyOf, reviewPrompt } from './review.js';
import { hasOpenWork, stateOf, titleOf, usageOf } from './session.js';
import { gistOf, noteOf, stepsOf } from './transcript.js';
import { missingParents, treeOf } from './tree.js';

const sessionsOf = (pairs) =>
  pairs.map(([session_id, parent_session_id]) => ({ session_id, parent_session_id }));

test('a tree stands where its newest session would, and an orphan is a root', () => {
  const sessions = sessionsOf([
    ['second', 'parent'],
    ['orphan', 'gone'],
    ['first', 'parent'],
    ['parent', null],
  ]);
  expect(treeOf(sessions).map(({ session, depth }) => `${depth} ${session.session_id}`)).toEqual([
    '0 parent',
    '1 first',
    '1 second',
    '0 orphan',
  ]);
  expect(missingParents(sessions)).toEqual(['gone']);
});

test('every session is listed once, below its own parent', () => {
  const property = fc.property(fc.array(fc.nat(8), { maxLength: 30 }), (steps) => {
    const sessions = sessionsOf(steps.map((step, index) => [`s${index}`, step ? `s${index + step}` : null]));
    const rows = treeOf([...sessions, ...sessions.slice(0, 1)]);
    expect(rows).toHaveLength(sessions.length);
    rows.forEach(({ session, depth }, index) => {
      const above = rows.slice(0, index).findLast((row) => row.depth === depth - 1)?.session;
      expect(above).toBe(sessions.find(({ session_id }) => session_id === session.parent_session_id));
    });
  });
  fc.assert(property, { seed: 1 });
});

test.each([
  [{ status: 'running', requests: [{}] }, 'asks'],
  [{ status: 'running', worktree: { merged_commit: 'c' } }, 'running'],
  [{ status: 'finished', worktree: { removed: false, merged_commit: 'c' } }, 'merged'],
  [{ status: 'failed', worktree: { removed: true, kept_ref: 'r' } }, 'discarded'],
  [{ status: 'failed', last_check: { passed: false } }, 'check failed'],
  [{ status: 'failed' }, 'failed'],
  [{ status: 'stopped' }, 'stopped'],
  [{ status: 'idle', worktree: { removed: false } }, 'to review'],
  [{ status: 'idle', worktree: { removed: true } }, 'finished'],
])('%j is shown as %s', (session, word) => {
  expect(stateOf(session)).toBe(word);
  expect(hasOpenWork(session)).toBe(word === 'to review');
});

test("a session without a title goes by its agent, and its cost includes its descendants'", () => {
  const session = {
    session_id: 'ses_1',
    agent_name: 'general',
    usage: { cost_usd: 1 },
    tree_usage: { cost_usd: 3 },
  };
  expect([titleOf(session), usageOf(session).cost_usd]).toEqual(['general ses_1', 3]);
});

test('a call is joined to its result, and an answer is not repeated', () => {
  const events = [
    { type: 'post_tool', tool: 'Earlier' },
    { type: 'message', role: 'user', text: 'Go' },
    { type: 'pre_tool', tool: 'Read' },
    { type: 'pre_tool', tool: 'Bash' },
    { type: 'post_tool', tool: 'Read' },
    { type: 'message', role: 'assistant', text: 'Done' },
    { type: 'result', text: 'Done' },
    { type: 'run_start' },
    { type: 'post_tool', tool: 'Bash' },
    { type: 'result', text: 'Output of a script' },
    { type: 'run_completed', text: 'completed' },
  ].map((event, offset) => ({ ...event, offset }));
  expect(
    stepsOf(events).map(({ kind, event, end }) => [kind, event.offset, end?.offset].join(' ').trim()),
  ).toEqual(['tool 0 0', 'prompt 1', 'tool 2 4', 'tool 3', 'answer 5', 'tool 8 8', 'answer 9', 'note 10']);
  expect(
    ['{"command":"echo \\"a\\""}', '{"paths":["a b"]}', '{"command":"\\u12"}', 'plain'].map(gistOf),
  ).toEqual(['echo "a"', 'a b', '{"command":"\\u12"}', 'plain']);
  expect([
    noteOf('request_closed', '{"kind":"question"}\nThe question req_1 (Why?) was answered'),
    noteOf('run_completed', 'failed\nError: no\nExit code 1'),
    noteOf('message', 'failed'),
  ]).toEqual(['The question (Why?) was answered', 'The turn failed.\nError: no', 'failed']);
});

test('whatever its lines say and wherever it is cut, a diff gives each file its own lines', () => {
  const line = fc.oneof(
    fc.string(),
    fc.constantFrom(
      'diff --git a/x b/x',
      '\rdiff --git a/x b/x',
      '@@ -1 +1 @@',
      '++ b/x',
      'Binary files',
      '',
    ),
  );
  const property = fc.property(
    fc.array(fc.array(line, { minLength: 1 }), { maxLength: 4 }),
    fc.nat(),
    (contents, cut) => {
      const files = contents.map((lines, index) => ({ path: `a b/${index} é.txt`, lines }));
      const diff = files
        .map(
          ({ path, lines }) =>
            `diff --git a/${path} b/${path}\n--- /dev/null\n+++ b/${path}\t\n@@ -0,0 +1,${lines.length} @@\n${lines.map((text) => `+${text}\n`).join('')}`,
        )
        .join('');
      const linesOf = (file, text) =>
        sectionsFor(file, sectionsOf(text))
          .flatMap(hunksOf)
          .flatMap(({ changes }) => changes.map((change) => lineOf(file.path, change)));
      for (const file of files) {
        const whole = file.lines.map((code, index) => ({
          path: file.path,
          line: index + 1,
          isRemoved: false,
          code,
        }));
        expect(linesOf(file, diff)).toEqual(whole);
        const part = linesOf(file, diff.slice(0, cut % diff.length)).slice(0, -1);
        expect(part).toEqual(whole.slice(0, part.length));
      }
    },
  );
  fc.assert(property, { seed: 1 });
});

test('a change of mode and a character that reorders text are shown', () => {
  const section = 'diff --git a/a b/a\nold mode 100644\nnew mode 100755\n';
  expect([modeChangeOf(section), hunksOf(section), withHiddenShown('a\u202eb')]).toEqual([
    'Mode 100644 → 100755',
    [],
    'a\\u202eb',
  ]);
});

test('a review quotes each line in the order of the diff, and leaves out empty comments', () => {
  const comments = [
    { path: 'b.ts', line: 1, isRemoved: true, code: 'x'.repeat(401), text: 'Keep it.' },
    { path: 'a.ts', line: 10, isRemoved: false, code: '  two()', text: 'First:\n  - this\n' },
    { path: 'a.ts', line: 9, isRemoved: false, code: 'one()', text: ' ' },
  ];
  expect(reviewPrompt(comments, 'Nearly.').split('\n\n').slice(1)).toEqual([
    'Nearly.',
    'a.ts, line 10:\n>   two()\nFirst:\n  - this',
    `b.ts, removed line 1:\n> ${'x'.repeat(400)}…\nKeep it.`,
  ]);
  expect(lineKeyOf({ ...comments[1], code: 'three()' })).not.toBe(lineKeyOf(comments[1]));
});
