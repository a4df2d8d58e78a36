import fs from 'node:fs';
import path from 'node:path';
import { askBin } from '../build/ask-bin.mjs';
import { refreshFile } from './refresh-file.mjs';

const FILES = [
  'claude-code.json',
  'claude-desktop.json',
  'cursor.json',
  'vscode.json',
  'codex.toml',
  'gemini.json',
  'opencode.json',
];

/**
 * Brings each server's examples/ in line with what `quarterdeck config` prints, unless this is a check.
 * @param {string} root
 * @param {{check: boolean}} options
 * @returns {Promise<string[]>} the files that were missing or outdated
 */
export async function refreshExamples(root, { check }) {
  const drifted = [];
  for (const server of fs.readdirSync(path.join(root, 'apps')).filter((app) => app.endsWith('-mcp'))) {
    for (const name of FILES) {
      const { stdout, dotenv } = await askBin(root, 'quarterdeck', ['config', path.parse(name).name, server]);
      const text = stdout
        .replaceAll(process.execPath, '/path/to/node')
        .replaceAll(dotenv, '/path/to/.env')
        .replaceAll(path.join(root, 'dist'), '/path/to/quarterdeck/dist');
      const file = path.join(root, 'apps', server, 'examples', name);
      if (refreshFile(file, text, { check })) drifted.push(path.relative(root, file));
    }
  }
  return drifted;
}
