import fs from 'node:fs';

/** @param {string} file */
export function readJsonIfValid(file) {
  try {
    return JSON.parse(fs.readFileSync(file, 'utf8').replace(/^\uFEFF/, ''));
  } catch {
    return undefined;
  }
}
