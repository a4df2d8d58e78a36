import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { cleanEnvironment } from '@quarterdeck/testing';
import type { Build } from '../build.js';
import { type Declarations, readDeclarations } from './declarations.js';
import { listLosses, namedLosses } from './named.js';
import { inputLosses, resultLosses } from './schemas.js';

interface Export extends Declarations {
  /** What an `import` gives at run time. */
  names: string[];
}

export interface PackageOffer {
  bins: string[];
  exports: Record<string, Export>;
}

/** Node resolves the package's own name through its `exports`, as it does for a user. */
async function importedNames({ root }: Build, subpath: string): Promise<string[]> {
  const program = `console.log(JSON.stringify(Object.keys(await import('quarterdeck${subpath.slice(1)}'))))`;
  const { stdout } = await promisify(execFile)(process.execPath, ['--input-type=module', '-e', program], {
    cwd: root,
    env: cleanEnvironment(),
  });
  return JSON.parse(stdout) as string[];
}

export async function readPackage(build: Build): Promise<PackageOffer> {
  const exports: PackageOffer['exports'] = {};
  for (const [subpath, target] of Object.entries(build.packageJson.exports)) {
    exports[subpath] =
      typeof target === 'string'
        ? { names: [], values: {}, types: {} }
        : {
            names: await importedNames(build, subpath),
            ...readDeclarations(path.join(build.root, target.types)),
          };
  }
  return { bins: Object.keys(build.packageJson.bin), exports };
}

export const packageLosses = (before: PackageOffer, now: PackageOffer): string[] => [
  ...listLosses('bin', before.bins, now.bins),
  ...namedLosses('export', before.exports, now.exports, (at, old, today) => [
    ...listLosses(`${at}: the name`, old.names, today.names),
    ...namedLosses(`${at}: value`, old.values, today.values, resultLosses),
    ...namedLosses(`${at}: type`, old.types, today.types, inputLosses),
  ]),
];
