import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { run, say, SetupError } from './commands.mjs';

/** @typedef {Record<string, {version?: string, optional?: boolean}>} LockedPackages */

const THIS_RUNTIME = `${process.platform}-${process.arch}-abi${process.versions.modules}`;

// `sqlitePackageFor` in libs/database picks the other one, and says why.
const UNUSED_SQLITE = Number(process.versions.napi) >= 10 ? 'better-sqlite3' : 'better-sqlite3-13';

const stampFileIn = (/** @type {string} */ root) => path.join(root, 'node_modules/.quarterdeck-install.json');

/** After an install with scripts off, so that the next run does not take it for complete. */
export const markUncompiled = (/** @type {string} */ root) =>
  fs.writeFileSync(stampFileIn(root), JSON.stringify({ runtime: 'not compiled yet' }));

/** @param {string} file */
export function readJsonIfValid(file) {
  try {
    return JSON.parse(fs.readFileSync(file, 'utf8').replace(/^\uFEFF/, ''));
  } catch {
    return undefined;
  }
}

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
 * Checks Node, and brings node_modules in line with the lock file and with Node's ABI.
 * @param {string} root
 * @param {NodeJS.ProcessEnv} [env]
 */
export async function ensurePackages(root, env = process.env) {
  const manifest = readJsonIfValid(path.join(root, 'package.json'));
  const lockFile = path.join(root, 'package-lock.json');
  if (!manifest || !fs.existsSync(lockFile)) {
    throw new SetupError('package.json or package-lock.json is missing or broken. Restore it from git.');
  }
  checkNodeVersion(manifest.engines.node, process.versions.node);

  const folder = path.join(root, 'node_modules');
  // A link leads to another checkout's packages, which `npm ci` would delete.
  if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink()) {
    if (fs.existsSync(folder)) return;
    throw new SetupError(
      'node_modules is a link to a folder that is gone. Remove the link and run this again.',
    );
  }

  const stampFile = stampFileIn(root);
  const stamp = readJsonIfValid(stampFile);
  const lock = createHash('sha256').update(fs.readFileSync(lockFile)).digest('hex');
  const writeStamp = (/** @type {string} */ runtime) =>
    fs.writeFileSync(stampFile, JSON.stringify({ lock, runtime }));
  const nativePackages = Object.keys(manifest.optionalDependencies ?? {}).filter(
    (name) => name !== UNUSED_SQLITE,
  );

  if (!stamp || stamp.runtime === THIS_RUNTIME) {
    if (stamp?.lock === lock) return;
    if (matchesLock(root, nativePackages)) return writeStamp(THIS_RUNTIME);
  }

  say('Installing packages');
  fs.rmSync(stampFile, { force: true });
  const npm = async (/** @type {string[]} */ ...args) => (await run('npm', args, { cwd: root, env })).ok;
  // With scripts on, `prepare` would run, and a compile error in our code would fail the install.
  if (!(await npm('ci', '--include=dev', '--include=optional', '--ignore-scripts'))) {
    throw new SetupError('`npm ci` failed. Repair what it reports above and run this again.');
  }
  markUncompiled(root);
  for (const name of nativePackages) {
    say(`Preparing ${name}, which takes minutes where it has to compile`);
    if (!(await npm('rebuild', name))) {
      say(
        `${name} did not build, so what needs it will fail. Install a C++ toolchain and run \`npm rebuild ${name}\`.`,
      );
    }
  }
  writeStamp(THIS_RUNTIME);
}
