import fs from 'node:fs';
import path from 'node:path';
import { run, SetupError } from './commands.mjs';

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
 * Gives a throwaway copy of the repository the packages that its build needs, in their locked versions.
 * They are a small part of all, and npm spends its time on each package.
 * @param {string} root
 */
export async function installBuildPackages(root) {
  const file = path.join(root, 'package.json');
  const text = fs.readFileSync(file, 'utf8');
  const { name, version, devDependencies } = JSON.parse(text);
  const needed = Object.entries(devDependencies).filter(
    ([dependency]) => !NOT_FOR_THE_BUILD.test(dependency),
  );
  fs.writeFileSync(file, JSON.stringify({ name, version, devDependencies: Object.fromEntries(needed) }));
  try {
    // The lock file has each package's hash, so a cached copy needs no second look at the registry.
    await npmIn(root, 'ci', '--include=dev', '--include=optional', '--prefer-offline');
  } finally {
    fs.writeFileSync(file, text);
  }
}
