import path from 'node:path';
import { readTextIfExists } from '../files.js';
import { packageInfo } from '../package-info.js';
import type { ToolListing } from '../tools/schemas.js';

/**
 * The listings that the build stored beside a bundle, since deriving their JSON Schemas takes a tenth of
 * a server's start. Code that runs from source has none: they would be of the last build.
 */
export function prebuiltListings(server: string): ToolListing[] {
  if (!import.meta.url.endsWith('.mjs')) return [];
  return JSON.parse(
    readTextIfExists(path.join(packageInfo().root, 'dist', server, 'tools.json')) ?? '[]',
  ) as ToolListing[];
}
