import type { Command } from 'commander';
import type { Context } from '../context.js';
import type { InboxFlags } from '../inbox/inbox.js';
import { chosenServers } from '../servers.js';
import { secondsUpTo } from './seconds.js';

export function addInbox(program: Command, context: Context, setStatus: (status: number) => void): void {
  program
    .command('inbox')
    .description('List what needs a person, most urgent first, each with its next step.')
    .argument('[server...]', 'by default all; one that is named must also be set up')
    .option('--dotenv <file>', 'the settings file')
    .option('--timeout <seconds>', 'how long a server may take', secondsUpTo(600), 15)
    .option('--json', 'print the items as JSON')
    .action(async (servers: string[], flags: InboxFlags) => {
      const { inbox } = await import('../inbox/inbox.js');
      setStatus(await inbox(chosenServers(servers), { ...flags, mustBeSetUp: servers.length > 0 }, context));
    });
}
