import fs from 'node:fs';
import path from 'node:path';
import { run, SetupError } from './commands.mjs';
import { readJsonIfValid } from './read-json.mjs';

/**
 * @typedef {{passed: number, failed: number, skipped: number}} Counts
 * @typedef {Counts & {exitCode: number}} Report
 * @typedef {Counts & {problems: string[]}} Total
 */

/**
 * Adds up the projects' reports. A failure that no test accounts for counts as one failed test.
 * @param {[project: string, report: Report | undefined][]} reports
 * @param {boolean} nxSucceeded
 * @returns {Total}
 */
export function addUp(reports, nxSucceeded) {
  /** @type {Total} */
  const total = { passed: 0, failed: 0, skipped: 0, problems: [] };
  const fail = (/** @type {string} */ problem, count = 1) => {
    total.failed += count;
    total.problems.push(problem);
  };
  for (const [project, report] of reports) {
    total.passed += report?.passed ?? 0;
    total.skipped += report?.skipped ?? 0;
    if (!report) fail(`${project}: left no report, so its build failed or its tests crashed`);
    else if (report.failed > 0) fail(`${project}: failing tests`, report.failed);
    else if (report.exitCode !== 0)
      fail(`${project}: too little coverage, no tests, or an error outside a test`);
  }
  if (total.failed === 0 && !nxSucceeded) fail('Nx failed outside the tests');
  if (total.failed === 0 && total.passed === 0) fail('No test ran');
  return total;
}

/** @param {Total} total */
export const formatTotal = ({ passed, failed, skipped, problems }) =>
  [...problems, `${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ''}`].join('\n');

/**
 * Runs every project's tests.
 * @param {string} root
 * @param {string[]} flags for `nx run-many`
 * @returns {Promise<{reports: [project: string, report: Report | undefined][], ok: boolean}>}
 */
export async function runProjects(root, flags) {
  const nx = path.join(root, 'node_modules/.bin/nx');
  const folder = path.join(root, 'reports');
  // Nx restores the report of a cached run, so any report found afterwards is of today's code.
  fs.rmSync(folder, { recursive: true, force: true });

  const listing = await run(nx, ['show', 'projects', '--with-target=test', '--json'], {
    cwd: root,
    capture: true,
  });
  if (!listing.ok) throw new SetupError(`Nx could not read the workspace.\n${listing.stdout}`);
  /** @type {string[]} */
  const projects = JSON.parse(listing.stdout);

  const { ok } = await run(nx, ['run-many', '-t', 'test', '--output-style=static', ...flags], { cwd: root });
  return {
    reports: projects.map((project) => [project, readJsonIfValid(path.join(folder, `${project}.json`))]),
    ok,
  };
}
