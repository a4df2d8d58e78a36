import fs from 'node:fs';
import path from 'node:path';

/**
 * Gives a generated file this text, unless this is a check. A checkout's line endings are no difference.
 * @param {string} file
 * @param {string} text
 * @param {{check: boolean}} options
 * @returns {boolean} whether it was missing or outdated
 */
export function refreshFile(file, text, { check }) {
  if (fs.existsSync(file) && fs.readFileSync(file, 'utf8').replaceAll('\r\n', '\n') === text) return false;
  if (!check) {
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, text);
  }
  return true;
}
