// apps/*/server.json, which describes a server to the MCP registry.
import path from 'node:path';
import { refreshFile } from '../docs/refresh-file.mjs';
import { SetupError } from '../setup/commands.mjs';
import { isSwitch, readManifests, readPackage } from './manifests.mjs';

/** @import { Manifest, Package } from './manifests.mjs' */

const SCHEMA = 'https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json';
const MAX_DESCRIPTION_LENGTH = 100;

/** Nobody can own a name under `.example`, so the registry would refuse these files. `mcpName` replaces it. */
const PLACEHOLDER_NAMESPACE = 'example.quarterdeck';

/** @param {Manifest} manifest @param {Package} pack */
export function serverJsonOf({ name, description, settings }, pack) {
  if (description.length > MAX_DESCRIPTION_LENGTH) {
    throw new SetupError(
      `The MCP registry takes a description of up to ${MAX_DESCRIPTION_LENGTH} characters. Shorten that of ${name}.`,
    );
  }
  return {
    $schema: SCHEMA,
    name: `${pack.mcpName?.split('/')[0] ?? PLACEHOLDER_NAMESPACE}/${name}`,
    title: `Quarterdeck ${name}`,
    description,
    version: pack.version,
    packages: [
      {
        registryType: 'npm',
        identifier: pack.name,
        version: pack.version,
        runtimeHint: 'npx',
        transport: { type: 'stdio' },
        // The format cannot choose among a package's bins: npx starts `quarterdeck`, which starts the server.
        packageArguments: ['stdio', name].map((value) => ({ type: 'positional', value })),
        // Each may also come from the user's .env, so none is required. Nor has one a default, which a client
        // would put into the environment, where it outranks that file.
        environmentVariables: settings.map((setting) => ({
          name: setting.name,
          description: setting.description,
          format: isSwitch(setting) ? 'boolean' : undefined,
          placeholder: setting.default,
          isSecret: setting.secret,
        })),
      },
    ],
  };
}

/**
 * Brings each server.json in line with its server's `--manifest` and package.json, unless this is a check.
 * @param {string} root
 * @param {{check: boolean}} options
 * @returns {Promise<string[]>} the files that were missing or outdated
 */
export async function refreshRegistryFiles(root, { check }) {
  const drifted = [];
  for (const manifest of await readManifests(root)) {
    const text = `${JSON.stringify(serverJsonOf(manifest, readPackage(root)), null, 2)}\n`;
    const file = path.join(root, 'apps', manifest.name, 'server.json');
    if (refreshFile(file, text, { check })) drifted.push(path.relative(root, file));
  }
  return drifted;
}
