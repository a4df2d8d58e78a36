import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { packExtension } from '@anthropic-ai/mcpb/cli';
import { SetupError } from '../setup/commands.mjs';
import { bundleManifestOf } from './bundle-manifest.mjs';
import { readManifests, readPackage } from './manifests.mjs';

/**
 * The servers that need no native addon and start no second Node. Claude Desktop runs a bundle inside its own
 * executable, which on macOS refuses others' addons, SQLite's too, and cannot be started as `node`.
 */
const BUNDLED = ['coder-fleet-mcp', 'supervisord-mcp'];

/**
 * Packs each built server that can run from a .mcpb bundle.
 * @param {string} root
 * @param {string} folder where NAME.mcpb goes
 * @returns {Promise<string[]>} the bundles' paths
 */
export async function packBundles(root, folder) {
  const servers = await readManifests(root);
  const pack = readPackage(root);
  const bundles = [];
  for (const server of servers.filter(({ name }) => BUNDLED.includes(name))) {
    const outputPath = path.join(folder, `${server.name}.mcpb`);
    const stage = fs.mkdtempSync(path.join(os.tmpdir(), 'quarterdeck-'));
    const write = (/** @type {string} */ file, /** @type {object} */ value) =>
      fs.writeFileSync(path.join(stage, file), `${JSON.stringify(value, null, 2)}\n`);
    try {
      for (const file of [`dist/${server.name}.mjs`, `dist/${server.name}`, 'LICENSE'])
        fs.cpSync(path.join(root, file), path.join(stage, file), { recursive: true });
      // A server finds its version and its files through the nearest package.json of this name.
      write('package.json', { name: pack.name, version: pack.version });
      write('manifest.json', bundleManifestOf(server, servers, pack));
      if (!(await packExtension({ extensionPath: stage, outputPath, silent: true })))
        throw new SetupError(`${outputPath} could not be packed. Check the errors above, and its folder.`);
    } finally {
      fs.rmSync(stage, { recursive: true, force: true });
    }
    bundles.push(outputPath);
  }
  return bundles;
}
