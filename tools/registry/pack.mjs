// Usage: node tools/registry/pack.mjs [folder]   Packs the built servers' .mcpb bundles.
import path from 'node:path';
import { say, script, workspace } from '../setup/commands.mjs';
import { packBundles } from './bundles.mjs';

// The default lies outside dist/, which `npm pack` packs.
const folder = path.resolve(process.argv[2] ?? path.join(workspace, 'bundles'));
await script(async () => {
  for (const file of await packBundles(workspace, folder)) say(`Packed ${file}`);
});
