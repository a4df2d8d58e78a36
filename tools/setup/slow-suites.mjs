import { searchPath } from './ensure-program.mjs';
import { hashInputs, runUnlessPassed } from './suite-cache.mjs';
import { filesOfSuite, prepareSuite, runSuiteFile, SUITES } from './suites.mjs';

/** @import { Machine } from './installers.mjs' */
/** @import { Report } from './test-total.mjs' */

/**
 * Runs the files of every slow suite side by side, on the built bins, except those whose pass is cached.
 * @param {string} root
 * @param {Machine} machine
 * @param {{skipCache?: boolean, suites?: typeof SUITES}} [options]
 * @returns {Promise<[file: string, report: Report | undefined][]>}
 */
export async function runSlowSuites(root, machine, { skipCache, suites = SUITES } = {}) {
  const jobs = [];
  for (const [name, suite] of Object.entries(suites)) {
    const { inputs } = suite;
    if (!inputs) continue;
    const env = { ...(await prepareSuite(root, suite, machine)), PATH: searchPath(machine) };
    for (const file of filesOfSuite(root, name)) {
      const hash = () => hashInputs(root, file, inputs, env);
      jobs.push({ name: file, hash, runTests: () => runSuiteFile(root, name, file, env), skipCache });
    }
  }
  try {
    return await Promise.all(jobs.map(async (job) => [job.name, await runUnlessPassed(job, machine.env)]));
  } finally {
    // Hashing starts esbuild's service process, which would otherwise count as left over.
    await (await import('esbuild')).stop();
  }
}
