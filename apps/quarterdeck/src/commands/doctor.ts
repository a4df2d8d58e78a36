import type { Command } from 'commander';
import type { Context } from '../context.js';
import type { DoctorFlags } from '../doctor/doctor.js';
import { chosenServers } from '../servers.js';

export function addDoctor(program: Command, context: Context, setStatus: (status: number) => void): void {
  program
    .command('doctor')
    .description('Check Node, the settings, `op`, each server and its backend, and print each repair.')
    .argument('[server...]', 'by default all; one that is named must also be set up')
    .option('--dotenv <file>', 'the settings file')
    .option('--json', 'print the checks as JSON')
    .action(async (servers: string[], flags: DoctorFlags) => {
      const { doctor } = await import('../doctor/doctor.js');
      setStatus(await doctor(chosenServers(servers), { ...flags, mustBeSetUp: servers.length > 0 }, context));
    });
}
