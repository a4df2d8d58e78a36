// The suites that `npm test` leaves out. A suite's files are named *.SUITE.ts, in any project.
import fs from 'node:fs';
import path from 'node:path';
import { run, SetupError } from './commands.mjs';
import { ensureProgram } from './ensure-program.mjs';
import { filesUnder } from './files-under.mjs';
import { AGENTS, BUBBLEWRAP, NODE_24, POSTGRESQL, SUPERVISORD } from './programs.mjs';
import { readJsonIfValid } from './read-json.mjs';
import { keepAddon, withKeptAddon } from './sqlite-addon.mjs';

/** @import { Machine } from './installers.mjs' */
/** @import { Inputs } from './suite-cache.mjs' */
/** @import { Report } from './test-total.mjs' */

/**
 * @typedef {object} Suite
 * @property {import('./programs.mjs').Program[]} [programs]
 * @property {boolean} [needsNode24] Its folder is then in NODE_24_BIN.
 * @property {Inputs} [inputs] Makes it a slow suite, which `npm run test:full` runs when one of these changes.
 */

/** @type {Record<string, Suite>} */
export const SUITES = {
  install: {
    programs: [SUPERVISORD],
    needsNode24: true,
    inputs: {
      paths: ['dist', 'examples', '.env.example', '.npmrc', '.gitignore'],
      scripts: [
        'tools/setup/preinstall.mjs',
        'tools/setup/prepare.mjs',
        'tools/build/build.mjs',
        'tools/setup/pack-release.mjs',
      ],
      versionsOf: ['npm', 'git', 'supervisord'],
    },
  },
  chaos: {
    programs: [POSTGRESQL],
    inputs: {
      paths: ['dist/orchestrator-mcp.mjs', 'dist/orchestrator-mcp'],
      versionsOf: ['postgres', 'git'],
      variables: ['CHAOS_RUNS', 'CHAOS_SEED'],
    },
  },
  agents: {
    programs: [...AGENTS, BUBBLEWRAP],
    inputs: {
      paths: [
        ...['orchestrator-mcp', 'quarterdeck', 'todo-mcp'].flatMap((bin) => [
          `dist/${bin}.mjs`,
          `dist/${bin}`,
        ]),
        // It names each agent's version.
        'tools/setup/programs.mjs',
      ],
      versionsOf: ['git', 'bwrap'],
    },
  },
  conformance: { programs: [SUPERVISORD], needsNode24: true },
  live: {},
};

/**
 * Installs a suite's programs.
 * @param {string} root
 * @param {Suite} suite
 * @param {Machine} machine
 * @returns {Promise<NodeJS.ProcessEnv>} the environment to run it in
 */
export async function prepareSuite(root, { programs = [], needsNode24 }, machine) {
  for (const program of programs) await ensureProgram(program, machine);
  // The addon may come from an `npm ci` by hand, or the cache may have been deleted since.
  keepAddon(root, machine.env);
  const env = withKeptAddon(root, machine.env);
  if (!needsNode24) return env;
  // Apart from .tools/bin, where it could stand in for the user's own Node.
  const toolsFolder = path.join(machine.toolsFolder, 'node-24');
  await ensureProgram(NODE_24, { ...machine, toolsFolder });
  return { ...env, NODE_24_BIN: path.join(toolsFolder, 'bin') };
}

/**
 * @param {string} root
 * @param {string} suite
 * @param {string[]} [names] such as `coder` for coder.live.ts; none means all
 * @returns {string[]} paths from the root
 */
export function filesOfSuite(root, suite, names = []) {
  const suffix = `.${suite}.ts`;
  const files = ['apps', 'libs', 'tools']
    .flatMap((parent) => filesUnder(root, parent))
    .filter((file) => file.endsWith(suffix));
  if (files.length === 0) throw new SetupError(`No file is named *${suffix}.`);
  const nameOf = (/** @type {string} */ file) => path.basename(file, suffix);
  const known = files.map(nameOf);
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) throw new SetupError(`There is no test "${unknown}". Choose from: ${known.join(', ')}.`);
  return files.filter((file) => names.length === 0 || names.includes(nameOf(file)));
}

/** @param {string} root @param {string} file @returns {string} */
function projectOf(root, file) {
  const folder = path.dirname(file);
  return folder === '.' || fs.existsSync(path.join(root, folder, 'project.json'))
    ? folder
    : projectOf(root, folder);
}

/**
 * @param {string} root
 * @param {string} suite
 * @param {string} file from `filesOfSuite`
 * @param {NodeJS.ProcessEnv} env from `prepareSuite`
 * @returns {Promise<Report | undefined>} undefined if Vitest crashed
 */
export async function runSuiteFile(root, suite, file, env) {
  const report = path.join(root, 'reports', `${file}.json`);
  fs.rmSync(report, { force: true });
  await run(path.join(root, 'node_modules/.bin/vitest'), ['run', path.join(root, file)], {
    cwd: path.join(root, projectOf(root, file)),
    env: { ...env, QUARTERDECK_SUITE: suite, QUARTERDECK_TEST_REPORT: report },
  });
  return readJsonIfValid(report);
}
