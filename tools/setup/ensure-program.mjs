import fs from 'node:fs';
import path from 'node:path';
import { say, SetupError, workspace } from './commands.mjs';
import { INSTALLERS } from './installers.mjs';

/** @import { Machine } from './installers.mjs' */
/** @import { Program } from './programs.mjs' */

/** @returns {Machine} */
export const thisMachine = () => ({
  env: process.env,
  isRoot: process.getuid?.() === 0,
  toolsFolder: path.join(workspace, '.tools'),
  servicePolicy: '/usr/sbin/policy-rc.d',
});

/**
 * PATH, followed by the folder that holds the programs installed for this checkout.
 * @param {Machine} machine
 */
export const searchPath = ({ env, toolsFolder }) =>
  [env.PATH, path.join(toolsFolder, 'bin')].filter(Boolean).join(path.delimiter);

/** @param {string} file */
function isExecutable(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** @param {string} pattern */
function expandVersions(pattern) {
  const [parent = '', rest] = pattern.split('*');
  if (rest === undefined) return [pattern];
  if (!fs.existsSync(parent)) return [];
  return fs
    .readdirSync(parent)
    .sort((a, b) => b.localeCompare(a, 'en', { numeric: true }))
    .map((version) => path.join(parent, version, rest));
}

/**
 * Links the commands into .tools/bin from the first folder that has them all.
 * @param {string[]} commands
 * @param {string[]} folders
 * @param {Machine} machine
 */
function linkCommands(commands, folders, { toolsFolder }) {
  const folder = folders.find((each) => commands.every((command) => isExecutable(path.join(each, command))));
  if (!folder) return false;
  fs.mkdirSync(path.join(toolsFolder, 'bin'), { recursive: true });
  for (const command of commands) {
    const link = path.join(toolsFolder, 'bin', command);
    fs.rmSync(link, { force: true });
    fs.symlinkSync(path.join(folder, command), link);
  }
  return true;
}

/**
 * Makes a program's commands available on `searchPath`, installing it if need be.
 * @param {Program} program
 * @param {Machine} machine
 */
export async function ensureProgram(program, machine) {
  const { name, commands, folders = [], binFolder = 'bin', pinned } = program;
  const version = (program.conda ?? program.npm)?.split(/[=@]/).at(-1);
  const prefix = path.join(machine.toolsFolder, 'programs', pinned ? `${name}-${version}` : name);
  const onPath = (/** @type {string} */ command) =>
    searchPath(machine)
      .split(path.delimiter)
      .some((folder) => isExecutable(path.join(folder, command)));
  const found = () =>
    pinned
      ? linkCommands(commands, [path.join(prefix, binFolder)], machine)
      : commands.every(onPath) || linkCommands(commands, folders.flatMap(expandVersions), machine);
  if (found()) return;

  const clearPrefix = () => fs.rmSync(prefix, { recursive: true, force: true });
  const attempts = [];
  for (const { tool, source, needsRoot, install } of INSTALLERS) {
    const packageName = program[source];
    if (!packageName) continue;
    let outcome = 'failed, see above';
    if (!onPath(tool)) outcome = 'not on PATH';
    else if (needsRoot && !machine.isRoot) outcome = 'needs root';
    else {
      say(`Installing ${name} with ${tool}`);
      clearPrefix();
      if (await install(packageName, prefix, machine, program)) {
        if (linkCommands(commands, [path.join(prefix, binFolder)], machine) || found()) return;
        outcome = `ran, but did not provide ${commands.join(', ')}`;
      }
      clearPrefix();
    }
    attempts.push(`  ${tool} (package ${packageName}): ${outcome}`);
  }
  throw new SetupError(
    [
      `${name} is missing and could not be installed:`,
      ...attempts,
      pinned
        ? 'Repair that and run this again.'
        : `Put ${commands.join(' and ')} on PATH, or get one of these tools, and run this again.`,
    ].join('\n'),
  );
}
