import fs from 'node:fs';
import path from 'node:path';
import { askBin } from './ask-bin.mjs';

/**
 * Stores a server's tools as `tools/list` gives them. A rebuild removes the file, and the server then derives them.
 * @param {string} root
 * @param {string} server
 */
export async function writeListings(root, server) {
  /** @type {{tools: {listed: boolean}[]}} */
  const { tools } = JSON.parse((await askBin(root, server, ['--manifest'])).stdout);
  const draft = path.join(root, 'dist', `${server}.${process.pid}.tmp`);
  fs.writeFileSync(draft, JSON.stringify(tools.map(({ listed: _, ...listing }) => listing)));
  fs.renameSync(draft, path.join(root, 'dist', server, 'tools.json'));
}
