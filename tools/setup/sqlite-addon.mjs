// better-sqlite3 12 compiles for minutes where it cannot download a binary. Its install script first
// looks for an archive in a folder that the environment names, so we keep one there.
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { readJsonIfValid } from './read-json.mjs';
import { sha256, userCache, writeAtomically } from './user-cache.mjs';

const PACKAGE = 'node_modules/better-sqlite3';
const ADDON = 'build/Release/better_sqlite3.node';

const { header } = /** @type {{header: {glibcVersionRuntime?: string}}} */ (process.report.getReport());
const { platform, arch, versions } = process;

/**
 * @param {string} root
 * @param {NodeJS.ProcessEnv} env
 */
function archiveFor(root, env) {
  const locked = readJsonIfValid(path.join(root, 'package-lock.json'))?.packages?.[PACKAGE];
  const glibc = header.glibcVersionRuntime;
  const key = sha256(JSON.stringify([locked?.integrity, glibc])).slice(0, 16);
  const system = platform === 'linux' && !glibc ? 'linuxmusl' : platform;
  // prebuild-install expects this name.
  const name = `better-sqlite3-v${locked?.version}-node-v${versions.modules}-${system}-${arch}.tar.gz`;
  return path.join(userCache(env), 'sqlite', `node-${versions.node}-${key}`, name);
}

/**
 * The environment in which npm installs the kept addon, if there is one, instead of compiling.
 * @param {string} root
 * @param {NodeJS.ProcessEnv} env
 */
export const withKeptAddon = (root, env) => ({
  ...env,
  npm_config_better_sqlite3_local_prebuilds: path.dirname(archiveFor(root, env)),
});

/**
 * Keeps this checkout's addon, if it has one, for later installs.
 * @param {string} root
 * @param {NodeJS.ProcessEnv} env
 */
export function keepAddon(root, env) {
  const cwd = path.join(root, PACKAGE);
  if (!fs.existsSync(path.join(cwd, ADDON))) return;
  writeAtomically(
    archiveFor(root, env),
    execFileSync('tar', ['-czf', '-', ADDON], { cwd, maxBuffer: 2 ** 27 }),
  );
}
