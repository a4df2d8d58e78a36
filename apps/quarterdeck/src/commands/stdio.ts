import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { findBin } from '@quarterdeck/mcp-core';
import type { Command } from 'commander';
import type { Context } from '../context.js';
import { resolveName, type ServerName, SERVERS } from '../servers.js';

async function serveOverStdio(name: ServerName, { root, signal, terminal }: Context): Promise<number> {
  // The server watches the IPC channel, and so ends even if this process is killed outright.
  const server = spawn(process.execPath, [findBin(root, name)], {
    env: terminal.env,
    stdio: ['inherit', 'inherit', 'inherit', 'ipc'],
  });
  const stop = (): void => void server.kill();
  if (signal.aborted) stop();
  signal.addEventListener('abort', stop);
  const [status] = (await once(server, 'exit')) as [number | null];
  return status ?? 1;
}

/** From a server.json a client derives `npx quarterdeck@VERSION ARGUMENTS`, which can start no other bin than this. */
export function addStdio(program: Command, context: Context, setStatus: (status: number) => void): void {
  program
    .command('stdio')
    .description("Serve one server over stdio, for a client that can start only the package's main command.")
    .argument('<server>', SERVERS.join(', '))
    .action(async (server: string) => setStatus(await serveOverStdio(resolveName(server, SERVERS), context)));
}
