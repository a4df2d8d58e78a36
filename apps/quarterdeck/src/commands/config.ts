import { Argument, type Command } from 'commander';
import { type ClientName, CLIENTS } from '../config/clients.js';
import type { ConfigFlags } from '../config/config.js';
import type { Context } from '../context.js';
import { chosenServers, SERVERS } from '../servers.js';

export function addConfig(program: Command, context: Context): void {
  program
    .command('config')
    .description("Print the servers' entries for an MCP client, or merge them into its file.")
    .addArgument(new Argument('<client>').choices(Object.keys(CLIENTS)))
    .argument('[server...]', `by default all: ${SERVERS.join(', ')}`)
    .option('--write', "merge into the client's file, keeping a backup")
    .option('--project', "use the working directory's file, not the user's")
    .option('--file <file>', 'use this file')
    .option('--read-only', 'offer no tool that changes anything')
    .option(
      '--http',
      "reach the servers of `quarterdeck up` on their default ports, with the client's MCP_AUTH_TOKEN",
    )
    .option('--ssh <host>', 'run the servers on that host')
    .option('--remote-dir <folder>', 'where the commands are on that host, if not on its PATH')
    .option('--dotenv <file>', 'the settings file that the servers read')
    .action(async (client: ClientName, servers: string[], flags: ConfigFlags) => {
      const { config } = await import('../config/config.js');
      await config(client, chosenServers(servers), flags, context);
    });
}
