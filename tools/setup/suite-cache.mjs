import fs from 'node:fs';
import path from 'node:path';
import { run, say, SetupError } from './commands.mjs';
import { filesUnder } from './files-under.mjs';
import { readJsonIfValid } from './read-json.mjs';
import { sha256, userCache, writeAtomically } from './user-cache.mjs';

/** @import { Report } from './test-total.mjs' */

/**
 * What a test file's result depends on, besides the code that it imports, `SHARED_PATHS` and Node.
 * @typedef {object} Inputs
 * @property {string[]} paths Files and folders, from the root.
 * @property {string[]} [scripts] Scripts that the tests run, with all that they import.
 * @property {string[]} versionsOf Commands that answer `--version`.
 * @property {string[]} [variables]
 */

export const SHARED_PATHS = [
  'package.json',
  'package-lock.json',
  'vitest.config.mjs',
  'tools/setup/suites.mjs',
  'tools/setup/test-run.mjs',
  'tools/setup/count-reporter.mjs',
  // It holds scripts that the tests start by their path, and so do not import.
  'libs/testing/src',
];

/** @param {string} root @param {string} file */
async function importedCode(root, file) {
  // esbuild may have been installed only just now.
  const { build } = await import('esbuild');
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: [file],
    tsconfig: 'tsconfig.base.json',
    bundle: true,
    packages: 'external',
    platform: 'node',
    format: 'esm',
    minifyWhitespace: true,
    write: false,
    logLevel: 'silent',
  }).catch((/** @type {Error} */ error) => {
    throw new SetupError(`${file} does not compile. ${error.message}`);
  });
  return outputFiles.map(({ text }) => text);
}

/** @param {string} root @param {string} input */
function contentOf(root, input) {
  if (!fs.existsSync(path.join(root, input))) {
    throw new SetupError(`${input} is listed as an input of a slow suite, but is gone. Correct the list.`);
  }
  return filesUnder(root, input)
    .filter((file) => !/\.test\.\w+$/.test(file))
    .map((file) => [file, sha256(fs.readFileSync(path.join(root, file)))]);
}

/** @param {string} command @param {NodeJS.ProcessEnv} env */
async function versionOf(command, env) {
  const { ok, stdout } = await run(command, ['--version'], { env, capture: true });
  if (!ok) throw new SetupError(`\`${command} --version\` failed. Repair ${command} and run this again.`);
  return stdout;
}

/**
 * The same in every checkout with the same inputs, wherever it lies.
 * @param {string} root
 * @param {string} file
 * @param {Inputs} inputs
 * @param {NodeJS.ProcessEnv} env
 */
export async function hashInputs(root, file, { paths, scripts = [], versionsOf, variables = [] }, env) {
  const commands = [...versionsOf, ...(env.NODE_24_BIN ? [path.join(env.NODE_24_BIN, 'node')] : [])];
  const parts = [
    [file, process.version, process.platform, process.arch],
    await Promise.all([file, ...scripts].map((each) => importedCode(root, each))),
    [...SHARED_PATHS, ...paths].map((input) => contentOf(root, input)),
    await Promise.all(commands.map((command) => versionOf(command, env))),
    variables.map((name) => env[name]),
  ];
  return sha256(JSON.stringify(parts));
}

/**
 * Returns the report of an earlier pass with the same inputs, or else runs the tests.
 * @param {object} job
 * @param {string} job.name
 * @param {() => Promise<string>} job.hash
 * @param {() => Promise<Report | undefined>} job.runTests
 * @param {boolean} [job.skipCache]
 * @param {NodeJS.ProcessEnv} env
 */
export async function runUnlessPassed({ name, hash, runTests, skipCache }, env) {
  const isPass = (/** @type {Report | undefined} */ report) =>
    report?.exitCode === 0 && report.failed === 0 && report.passed > 0;
  const key = await hash();
  const record = path.join(userCache(env), 'passes', `${key}.json`);

  /** @type {Report | undefined} */
  const earlier = readJsonIfValid(record);
  if (isPass(earlier) && !skipCache) {
    say(`${name}: cached, not run. It passed with the same inputs, as ${record} records.`);
    return earlier;
  }

  // A failure with `skipCache` overrules the earlier pass.
  fs.rmSync(record, { force: true });
  const report = await runTests();
  // After an edit in mid-run, nobody knows which inputs passed.
  if (isPass(report) && (await hash()) === key) writeAtomically(record, JSON.stringify(report));
  return report;
}
