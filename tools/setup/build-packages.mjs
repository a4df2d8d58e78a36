import fs from 'node:fs';
import path from 'node:path';
import { run, say, SetupError } from './commands.mjs';

/** The bins are built without these. Whatever is not named here is installed, so a new package cannot be missed. */
const NOT_FOR_THE_BUILD =
  /^(@anthropic-ai\/mcpb|@(eslint|nx|types|vitest)\/.*|(typescript-)?eslint|fast-check|knip|msw|nx|oidc-provider|playwright-core|prettier|vitest)$/;

/**
 * Runs npm on one folder, with no install scripts, also when an `npm install --global` has started this process.
 * @param {string} prefix
 * @param {string[]} args
 */
export async function npmIn(prefix, ...args) {
  const flags = ['--global=false', `--prefix=${prefix}`, '--ignore-scripts'];
  const { ok } = await run('npm', [...args, ...flags], { cwd: prefix, capture: true });
  if (!ok) throw new SetupError(`\`npm ${args.join(' ')}\` failed in ${prefix}.`);
}

/**
 * A lock file that has each package's usual address. Given none, npm reads the list of all versions of
 * every package to find it, which is a third of its work.
 * @param {string} lock
 * @param {string} registry
 */
function withAddresses(lock, registry) {
  const { packages, ...rest } = JSON.parse(lock);
  for (const [folder, entry] of Object.entries(packages)) {
    if (!entry.integrity) continue;
    const name = entry.name ?? folder.split('node_modules/').at(-1);
    entry.resolved ??= `${registry.replace(/\/$/, '')}/${name}/-/${path.basename(name)}-${entry.version}.tgz`;
  }
  return JSON.stringify({ ...rest, packages });
}

/**
 * Gives a throwaway copy of the repository the packages that its build needs, in their locked versions.
 * They are a small part of all, and npm spends its time on each package.
 * @param {string} root
 */
export async function installBuildPackages(root) {
  const [file, lockFile] = [path.join(root, 'package.json'), path.join(root, 'package-lock.json')];
  const [text, lock] = [fs.readFileSync(file, 'utf8'), fs.readFileSync(lockFile, 'utf8')];
  const { name, version, devDependencies } = JSON.parse(text);
  const needed = Object.entries(devDependencies).filter(
    ([dependency]) => !NOT_FOR_THE_BUILD.test(dependency),
  );
  const registry = await run('npm', ['config', 'get', 'registry'], { cwd: root, capture: true });
  // The lock file has each package's hash, so a cached copy needs no second look at the registry.
  const install = () => npmIn(root, 'ci', '--include=dev', '--include=optional', '--prefer-offline');
  fs.writeFileSync(file, JSON.stringify({ name, version, devDependencies: Object.fromEntries(needed) }));
  fs.writeFileSync(lockFile, withAddresses(lock, registry.stdout.trim()));
  try {
    await install();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say('Trying again, in case this registry keeps its packages at other addresses');
    fs.writeFileSync(lockFile, lock);
    await install();
  } finally {
    fs.writeFileSync(file, text);
    fs.writeFileSync(lockFile, lock);
  }
}
