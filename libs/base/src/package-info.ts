import fs from 'node:fs';
import path from 'node:path';
import { fileURLToPath } from 'node:url';
import { readTextIfExists } from './files.js';

export interface PackageInfo {
  /** The folder that holds package.json, dist/ and examples/. */
  root: string;
  version: string;
  /** A clone of the repository, as opposed to an installed package. */
  isCheckout: boolean;
}

function findFrom(folder: string): PackageInfo {
  const manifest = JSON.parse(readTextIfExists(path.join(folder, 'package.json')) ?? '{}') as {
    name?: string;
    version: string;
  };
  if (manifest.name === 'quarterdeck') {
    return {
      root: folder,
      version: manifest.version,
      isCheckout: fs.existsSync(path.join(folder, 'nx.json')),
    };
  }
  const parent = path.dirname(folder);
  // Someone else's bundler may have moved this code out of the package.
  return parent === folder ? { root: folder, version: '0.0.0', isCheckout: false } : findFrom(parent);
}

let found: PackageInfo | undefined;

/** Where this code is installed, whatever the working directory. */
export function packageInfo(): PackageInfo {
  return (found ??= findFrom(path.dirname(fileURLToPath(import.meta.url))));
}
