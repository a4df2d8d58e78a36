import fs from 'node:fs';
import path from 'node:path';
import { TOKEN_SETTING } from '@quarterdeck/auth';
import { AppError, expandPath, tokenFileIn } from '@quarterdeck/base';
import type { Context } from '../context.js';
import type { ServerName } from '../servers.js';
import { checkUsable } from '../settings.js';
import { type Client, type ClientName, CLIENTS } from './clients.js';
import { checkEntryOptions, entriesFor, type EntryOptions } from './entries.js';
import { FORMATS, writeEntries } from './merge.js';

export interface ConfigFlags extends EntryOptions {
  write?: boolean;
  project?: boolean;
  file?: string;
  dotenv?: string;
}

function fileOf(client: Client, { file, project }: ConfigFlags, { terminal: { env } }: Context): string {
  if (file !== undefined) return expandPath(file, env);
  const usual = project ? client.projectFile : client.userFile(env, process.platform);
  if (usual) return path.resolve(client.readsJsonc && fs.existsSync(`${usual}c`) ? `${usual}c` : usual);
  throw new AppError('invalid_input', 'This client has no file for a project.', {
    hint: 'Leave --project out.',
  });
}

/** The entries go to stdout and all else to stderr, so that they can be piped. */
export async function config(
  name: ClientName,
  servers: readonly ServerName[],
  flags: ConfigFlags,
  context: Context,
): Promise<void> {
  const { stdout, stderr } = context.terminal;
  const client: Client = CLIENTS[name];
  checkEntryOptions(flags, client);
  const file = fileOf(client, flags, context);
  const settings = context.openSettings({ dotenv: flags.dotenv });
  checkUsable(settings);
  const { entries, onlyInShell } = await entriesFor(client, servers, flags, settings, context);

  if (flags.write) {
    const { changed, backup, losses } = writeEntries(file, client, entries);
    const names = Object.keys(entries).join(', ');
    stdout.write(
      changed ? `Wrote ${names} to ${file}. Restart the client.\n` : `${file} has ${names} already.\n`,
    );
    for (const loss of losses) stdout.write(`${loss}\n`);
    if (backup) stdout.write(`What it held before is in ${backup}.\n`);
  } else {
    stdout.write(FORMATS[client.format].print({ [client.section]: entries }));
    stderr.write(`Add --write to merge this into ${file}.\n`);
  }
  const tokenPlace = settings.get(TOKEN_SETTING)
    ? "the servers' own"
    : `the content of ${tokenFileIn(settings.home)}`;
  if (flags.http)
    stderr.write(
      `Run \`quarterdeck up\`, and start the client with MCP_AUTH_TOKEN set to a named token\nor to ${tokenPlace}.\n`,
    );
  if (flags.ssh)
    stderr.write(
      `Quarterdeck must be installed on ${flags.ssh}, where it reads its own settings, and ssh must need no password.\n`,
    );
  if (onlyInShell.length > 0)
    stderr.write(
      `Set in this shell, which the client may not pass on: ${onlyInShell.join(', ')}. Put them in ${settings.file ?? path.join(settings.home, '.env')}.\n`,
    );
}
