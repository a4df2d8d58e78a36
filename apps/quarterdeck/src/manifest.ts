import os from 'node:os';
import { BASE_SETTINGS } from '@quarterdeck/base';
import { findBin, type Manifest, readManifest } from '@quarterdeck/mcp-core';
import type { Context } from './context.js';
import type { AppName } from './servers.js';

/** The part of an app's manifest that no setting changes. The app reads no `.env`, which may be a named pipe. */
export function describeApp(
  app: AppName,
  { root, signal, terminal }: Context,
): Promise<Pick<Manifest, 'default_port' | 'settings'>> {
  return readManifest(
    findBin(root, app),
    { ...terminal.env, [BASE_SETTINGS.dotenv.name]: os.devNull },
    signal,
  );
}
