import fs from 'node:fs';
import path from 'node:path';
import { askBin } from '../build/ask-bin.mjs';

/**
 * @typedef {{name: string, description: string, default?: string, secret?: boolean, flag?: string}} Setting
 * @typedef {object} Manifest The part of a server's `--manifest` that its registry files are made from.
 * @property {string} name
 * @property {string} description
 * @property {Setting[]} settings
 * @property {{name: string, description: string, listed: boolean}[]} tools
 * @typedef {{name: string, version: string, license: string, engines: {node: string}, mcpName?: string}} Package
 */

/** @param {string} root @returns {Promise<Manifest[]>} those of all built servers */
export function readManifests(root) {
  const servers = fs.readdirSync(path.join(root, 'apps')).filter((app) => app.endsWith('-mcp'));
  return Promise.all(
    servers.map(async (server) => JSON.parse((await askBin(root, server, ['--manifest'])).stdout)),
  );
}

/** @param {string} root @returns {Package} */
export const readPackage = (root) => JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'));

/** Whether a setting is true or false. A manifest gives no types, but a switch's flag takes no value. */
export const isSwitch = (/** @type {Setting} */ setting) =>
  setting.flag ? !setting.flag.includes('<') : setting.default === 'false';
