// Each hint holds one command, which works as it is from any folder.
import path from 'node:path';
import { packageInfo, shellWord } from '@quarterdeck/base';

export const VERSION_12 = 'better-sqlite3';
export const VERSION_13 = 'better-sqlite3-13';

/** The same versions as in package.json, which a bundle may lack. */
const SPECS: Record<string, string> = {
  [VERSION_12]: `${VERSION_12}@12.11.1`,
  [VERSION_13]: `${VERSION_13}@npm:better-sqlite3@13.2.0`,
};

function hintToRun(command: string, folder: string): string {
  // A client may name another Node than the shell's, and npm builds for the one that it runs on.
  const line = `PATH=${shellWord(path.dirname(process.execPath))}:"$PATH" ${command} --prefix ${shellWord(folder)}`;
  return `Run \`${line}\` (it may compile, which needs Python, make and a C++ compiler). Then start again.`;
}

export function installHint(name: string, { root, isCheckout } = packageInfo()): string {
  if (isCheckout) return hintToRun('npm install --include=optional --ignore-scripts=false', root);
  // The bundles look in dist/node_modules first. npm finds no package.json there, and so touches nothing else.
  return hintToRun(`npm install ${SPECS[name]} --no-save --ignore-scripts=false`, path.join(root, 'dist'));
}

/** `entry` is the package's main file. */
export function buildHint(name: string, entry: string): string {
  // In a project, npm puts it beside Quarterdeck and not inside.
  const owner = /^(.*)[\\/]node_modules[\\/]/.exec(entry)?.[1] ?? packageInfo().root;
  // Version 13 has no install script for `npm rebuild` to run.
  return name === VERSION_13
    ? hintToRun('npm run build-release', path.join(owner, 'node_modules', name))
    : hintToRun(`npm rebuild ${name} --ignore-scripts=false`, owner);
}
