import { EventEmitter } from 'node:events';
import { expect, test } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { countReporter } from './count-reporter.mjs';
import { addUp, formatTotal, runProjects } from './test-total.mjs';

const report = (changes) => ({ passed: 3, failed: 0, skipped: 0, exitCode: 0, ...changes });

test.each([
  ['all is well', report(), true, '6 passed, 0 failed'],
  ['tests are skipped', report({ skipped: 2 }), true, '6 passed, 0 failed, 2 skipped'],
  ['tests fail', report({ failed: 2, exitCode: 1 }), false, '6 passed, 2 failed'],
  ['coverage is too low', report({ exitCode: 1 }), false, '6 passed, 1 failed'],
  ['a report is missing', undefined, true, '3 passed, 1 failed'],
  ['only Nx fails', report(), false, '6 passed, 1 failed'],
])('the last line when %s', (_, second, nxSucceeded, line) => {
  const total = addUp(Object.entries({ first: report(), second }), nxSucceeded);
  expect(formatTotal(total).split('\n').at(-1)).toBe(line);
});

test('running no test is a failure', () => {
  expect(addUp([], true).failed).toBe(1);
});

test('a report from an earlier run does not count', async () => {
  const box = sandbox();
  box.write('reports/old.json', report());
  box.program(
    'node_modules/.bin/nx',
    `if [ "$1" = show ]; then echo '["old","new"]'; else mkdir reports; echo '${JSON.stringify(report())}' > reports/new.json; fi`,
  );
  const { reports, ok } = await runProjects(box.root, []);
  expect(addUp(reports, ok)).toMatchObject({
    passed: 3,
    failed: 1,
    problems: [expect.stringMatching(/^old:/)],
  });
});

test('says so when Nx cannot list the projects', async () => {
  const box = sandbox();
  box.program('node_modules/.bin/nx', 'echo bad project.json; exit 1');
  await expect(runProjects(box.root, [])).rejects.toThrow('bad project.json');
});

test('the report holds the exit status, and counts a file that did not load', () => {
  const box = sandbox();
  const host = new EventEmitter();
  const file = (state, ...tests) => ({
    state: () => state,
    children: { allTests: () => tests.map((each) => ({ result: () => ({ state: each }) })) },
  });
  countReporter(box.at('reports/a.json'), host).onTestRunEnd([
    file('passed', 'passed', 'skipped'),
    file('failed', 'failed', 'pending'),
    file('failed'),
  ]);
  host.emit('exit', 1);
  expect(JSON.parse(box.read('reports/a.json'))).toEqual({ passed: 1, failed: 3, skipped: 1, exitCode: 1 });
});
