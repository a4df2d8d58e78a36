import fs from 'node:fs';
import path from 'node:path';

const GENERATED = ['node_modules', 'coverage'];

/**
 * @param {string} root
 * @param {string} start a file or a folder
 * @returns {string[]} paths from the root, sorted
 */
export function filesUnder(root, start) {
  if (!fs.statSync(path.join(root, start)).isDirectory()) return [start];
  return fs
    .readdirSync(path.join(root, start))
    .filter((name) => !GENERATED.includes(name))
    .sort()
    .flatMap((name) => filesUnder(root, path.join(start, name)));
}
