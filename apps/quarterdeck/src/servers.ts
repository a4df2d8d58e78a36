import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { type Environment, type Manifest, ToolError } from '@quarterdeck/mcp-core';

/** The bins that this command works on. All else about a server comes from its manifest. */
export const SERVERS = ['coder-fleet-mcp', 'supervisord-mcp', 'orchestrator-mcp'] as const;
export type ServerName = (typeof SERVERS)[number];

const MANIFEST_TIMEOUT_MS = 30_000;
const REBUILD = 'Run `npm run build` in the checkout, or install the package again.';

/** Takes a server's name with or without `-mcp`. */
export function serverNamed(name: string): ServerName {
  const server = SERVERS.find((known) => known === name || known === `${name}-mcp`);
  if (server) return server;
  throw new ToolError('invalid_input', `No server is named "${name}".`, {
    hint: `Choose from: ${SERVERS.join(', ')}.`,
  });
}

export function findBin(root: string, name: string): string {
  const file = path.join(root, 'dist', `${name}.mjs`);
  if (fs.existsSync(file)) return file;
  throw new ToolError('not_found', `${name} is not built.`, { hint: REBUILD });
}

/** Asks a bin to describe itself and the backend that its settings name. It contacts nothing. */
export async function readManifest(bin: string, env: Environment, signal: AbortSignal): Promise<Manifest> {
  try {
    const options = { env, signal, timeout: MANIFEST_TIMEOUT_MS };
    const { stdout } = await promisify(execFile)(process.execPath, [bin, '--manifest'], options);
    return JSON.parse(stdout) as Manifest;
  } catch (error) {
    throw new ToolError('internal', `${path.basename(bin, '.mjs')} did not describe itself.`, {
      hint: `\`node ${bin} --manifest\` shows why. ${REBUILD}`,
      cause: error,
    });
  }
}
