import fs from 'node:fs';
import path from 'node:path';
import { run, say, SetupError } from './commands.mjs';
import { readJsonIfValid } from './read-json.mjs';
import { keepAddon, withKeptAddon } from './sqlite-addon.mjs';
import { sha256 } from './user-cache.mjs';

/** @typedef {Record<string, {version?: string, optional?: boolean}>} LockedPackages */

const THIS_RUNTIME = `${process.platform}-${process.arch}-abi${process.versions.modules}`;

// `sqlitePackageFor` in libs/database picks the other one, and says why.
const UNUSED_SQLITE = Number(process.versions.napi) >= 10 ? 'better-sqlite3' : 'better-sqlite3-13';

const stampFileIn = (/** @type {string} */ root) => path.join(root, 'node_modules/.quarterdeck-install.json');

// npm chooses optional packages by Node's version, so even an uncompiled install suits only one runtime.
const NOT_COMPILED = `${THIS_RUNTIME}, not compiled yet`;

const lockHash = (/** @type {string} */ root) =>
  sha256(fs.readFileSync(path.join(root, 'package-lock.json')));

/** @param {string} root @param {string} runtime */
const writeStamp = (root, runtime) =>
  fs.writeFileSync(stampFileIn(root), JSON.stringify({ lock: lockHash(root), runtime }));

/** After an install with scripts off, so that the next run does not take it for complete. */
export const markUncompiled = (/** @type {string} */ root) => writeStamp(root, NOT_COMPILED);

/** A link leads to another checkout's packages, which `npm ci` would delete. */
const isLinked = (/** @type {string} */ root) =>
  fs.lstatSync(path.join(root, 'node_modules'), { throwIfNoEntry: false })?.isSymbolicLink();

const nativePackagesOf = (/** @type {string} */ root) =>
  Object.keys(readJsonIfValid(path.join(root, 'package.json')).optionalDependencies ?? {}).filter(
    (name) => name !== UNUSED_SQLITE,
  );

/**
 * @param {string} range `engines.node`, of the form `>=20.19`
 * @param {string} version
 */
export function checkNodeVersion(range, version) {
  const oldest = range.replace('>=', '');
  if (version.localeCompare(oldest, 'en', { numeric: true }) < 0) {
    throw new SetupError(
      `Quarterdeck needs Node ${oldest} or later, and this is ${version}. Install a newer one.`,
    );
  }
}

/**
 * Whether npm's own record of node_modules agrees with the lock file, as after an `npm install` by hand.
 * @param {string} root
 * @param {string[]} ownOptionals unlike other platforms' binaries, these should be there
 */
function matchesLock(root, ownOptionals) {
  /** @type {LockedPackages | undefined} */
  const installed = readJsonIfValid(path.join(root, 'node_modules/.package-lock.json'))?.packages;
  /** @type {LockedPackages | undefined} */
  const locked = readJsonIfValid(path.join(root, 'package-lock.json'))?.packages;
  if (!installed || !locked) return false;
  return (
    Object.entries(installed).every(([folder, { version }]) => locked[folder]?.version === version) &&
    Object.entries(locked).every(([folder, { optional }]) => !folder || optional || folder in installed) &&
    ownOptionals.every((name) => `node_modules/${name}` in installed)
  );
}

/**
 * Checks Node, and brings node_modules in line with the lock file. Native packages are left to `compilePackages`.
 * @param {string} root
 * @param {NodeJS.ProcessEnv} [env]
 */
export async function installPackages(root, env = process.env) {
  const manifest = readJsonIfValid(path.join(root, 'package.json'));
  if (!manifest || !fs.existsSync(path.join(root, 'package-lock.json'))) {
    throw new SetupError('package.json or package-lock.json is missing or broken. Restore it from git.');
  }
  checkNodeVersion(manifest.engines.node, process.versions.node);

  if (isLinked(root)) {
    if (fs.existsSync(path.join(root, 'node_modules'))) return;
    throw new SetupError(
      'node_modules is a link to a folder that is gone. Remove the link and run this again.',
    );
  }

  const stamp = readJsonIfValid(stampFileIn(root));
  const isLockUnchanged = stamp?.lock === lockHash(root);
  if (!stamp || stamp.runtime === THIS_RUNTIME) {
    if (isLockUnchanged) return;
    if (matchesLock(root, nativePackagesOf(root))) return writeStamp(root, THIS_RUNTIME);
  }
  if (isLockUnchanged && stamp.runtime === NOT_COMPILED) return;

  say('Installing packages');
  fs.rmSync(stampFileIn(root), { force: true });
  // With scripts on, `prepare` would run, and a compile error in our code would fail the install.
  const flags = ['--include=dev', '--include=optional', '--ignore-scripts'];
  if (!(await run('npm', ['ci', ...flags], { cwd: root, env })).ok) {
    throw new SetupError('`npm ci` failed. Repair what it reports above and run this again.');
  }
  markUncompiled(root);
}

/**
 * Gives the native packages that this Node loads their binaries, after `installPackages`.
 * @param {string} root
 * @param {NodeJS.ProcessEnv} [env]
 */
export async function compilePackages(root, env = process.env) {
  if (isLinked(root) || readJsonIfValid(stampFileIn(root))?.runtime !== NOT_COMPILED) return;
  for (const name of nativePackagesOf(root)) {
    say(`Preparing ${name}, which takes minutes if it has to compile`);
    const options = { cwd: root, env: { JOBS: 'max', ...withKeptAddon(root, env) } };
    if (!(await run('npm', ['rebuild', name], options)).ok) {
      say(
        `${name} did not build, so what needs it will fail. Install a C++ toolchain and run \`npm rebuild ${name}\`.`,
      );
    }
  }
  keepAddon(root, env);
  writeStamp(root, THIS_RUNTIME);
}

/**
 * @param {string} root
 * @param {NodeJS.ProcessEnv} [env]
 */
export async function ensurePackages(root, env = process.env) {
  await installPackages(root, env);
  await compilePackages(root, env);
}
