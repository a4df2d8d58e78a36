import { createHash } from 'node:crypto';
import path from 'node:path';
import { AppError, BASE_SETTINGS, findProgram, type Settings, shellWord } from '@quarterdeck/base';
import { findBin } from '@quarterdeck/mcp-core';
import type { Context } from '../context.js';
import { describeApp } from '../manifest.js';
import type { ServerName } from '../servers.js';
import type { Client, Entry } from './clients.js';

export interface EntryOptions {
  http?: boolean;
  readOnly?: boolean;
  ssh?: string;
  remoteDir?: string;
}

/**
 * Clients join a server's name to its tools' and allow about 60 characters.
 * @limit Characters in the name of an entry of `config --ssh`. A longer one is cut, and ends in a hash of the host.
 */
const MAX_NAME_LENGTH = 24;

const refuse = (message: string, hint: string): AppError => new AppError('invalid_input', message, { hint });

/** ssh hands its arguments to the remote shell. A leading `~` or `~user` is left for that to expand. */
function remoteWord(file: string): string {
  const [home = ''] = /^~[\w.-]*\//.exec(file) ?? [];
  return home + shellWord(file.slice(home.length));
}

export function checkEntryOptions({ http, readOnly, ssh, remoteDir }: EntryOptions, client: Client): void {
  if (http && ssh !== undefined)
    throw refuse('--http and --ssh are two ways to reach a server.', 'Choose one.');
  if (http && readOnly)
    throw refuse(
      'Over HTTP a client cannot make a server read-only.',
      'Leave --read-only out here, and start the servers with `quarterdeck up --read-only`.',
    );
  if (http && !client.http) throw refuse("This client's file takes no HTTP server.", 'Leave --http out.');
  if (remoteDir !== undefined && ssh === undefined)
    throw refuse('--remote-dir is for --ssh.', 'Add --ssh HOST.');
  // One colon is HOST:PORT, which ssh would look up as a name. An IPv6 address has more.
  if (ssh !== undefined && (!/^\w[\w.@:-]*$/.test(ssh) || ssh.split(':').length === 2))
    throw refuse(
      `"${ssh}" is no host for ssh.`,
      'Give HOST, USER@HOST, or a name from your ssh config, where a port or key also goes.',
    );
}

/** With a host in its name, the entries of several hosts can stand side by side. */
function entryName(server: ServerName, ssh: string | undefined): string {
  const name = server.replace(/-mcp$/, '');
  if (!ssh) return name;
  const whole = `${name}-${ssh.replace(/^.*@/, '').replace(/[^a-z0-9]+/gi, '-')}`;
  if (whole.length <= MAX_NAME_LENGTH) return whole;
  return `${whole.slice(0, MAX_NAME_LENGTH - 5)}-${createHash('sha256').update(ssh).digest('hex').slice(0, 4)}`;
}

function commandFor(
  server: ServerName,
  { readOnly, ssh, remoteDir }: EntryOptions,
  settings: Settings,
  { root }: Context,
): string[] {
  const flags = readOnly ? ['--read-only'] : [];
  if (ssh !== undefined) {
    // A password prompt would hang the client, and a terminal would garble the protocol.
    return [
      findProgram('ssh', settings.env.PATH) ?? 'ssh',
      '-T',
      '-o',
      'BatchMode=yes',
      ssh,
      remoteWord(path.posix.join(remoteDir ?? '', server)),
      ...flags,
    ];
  }
  // Clients pass few variables on, so what those say about our files goes into flags.
  const hasOwnHome = settings.originOf(BASE_SETTINGS.home) === 'environment' || settings.env.XDG_DATA_HOME;
  return [
    process.execPath,
    findBin(root, server),
    ...(settings.file ? ['--dotenv', settings.file] : []),
    ...(hasOwnHome ? ['--home', settings.home] : []),
    ...flags,
  ];
}

/** The entries by name, and the settings that are set in this shell alone, which the client may never see. */
export async function entriesFor(
  client: Client,
  servers: readonly ServerName[],
  options: EntryOptions,
  settings: Settings,
  context: Context,
): Promise<{ entries: Record<string, Entry>; onlyInShell: string[] }> {
  const entries: Record<string, Entry> = {};
  const onlyInShell = new Set<string>();
  const manifests = await Promise.all(servers.map((server) => describeApp(server, context)));
  for (const [index, server] of servers.entries()) {
    const { default_port, settings: specs } = manifests[index]!;
    const [command, ...args] = commandFor(server, options, settings, context);
    const unsafe = [command, ...args].find((word) => client.expands?.test(word ?? ''));
    if (unsafe && !options.http)
      throw refuse(
        `This client would take the ${client.expands?.exec(unsafe)?.[0]} in ${unsafe} for a variable.`,
        'Move it to a path without that.',
      );
    entries[entryName(server, options.ssh)] = options.http
      ? client.http!(`http://127.0.0.1:${default_port}/mcp`)
      : { ...client.stdio, ...(client.hasCommandList ? { command: [command, ...args] } : { command, args }) };
    if (options.http || options.ssh) continue;
    for (const spec of specs)
      if (settings.originOf(spec) === 'environment' && !/^QUARTERDECK_(HOME|DOTENV)$/.test(spec.name))
        onlyInShell.add(spec.name);
  }
  return { entries, onlyInShell: [...onlyInShell] };
}
