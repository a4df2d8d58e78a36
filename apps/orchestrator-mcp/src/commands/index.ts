import type { CommandContext } from '@quarterdeck/mcp-core';
import type { Command } from 'commander';
import type { Services } from '../facade/services.js';
import { COORDINATOR_PORT } from '../settings.js';
import type { CoordinatorFlags } from './coordinator.js';
import type { LocalFlags } from './local.js';
import type { PruneFlags } from './prune.js';
import type { TrustFlags } from './trust.js';

/** Each verb loads its code when it runs. */
export function addCommands(program: Command, context: CommandContext<Services>): void {
  program
    .command('attach')
    .description('Follow a session live, and answer its requests. Ctrl+C detaches, and the agent goes on.')
    .argument('<session>', "The session's id.")
    .action(async (sessionId: string) => (await import('./attach/attach.js')).attach(sessionId, context));

  program
    .command('trust')
    .description("Let a repository's .quarterdeck.json run commands. Without a folder, list those that may.")
    .argument('[folder]', 'The repository, or any folder in it.')
    .option('--remove', 'Stop trusting it.')
    .option('--json', 'Print the result as JSON.')
    .action(async (folder: string | undefined, flags: TrustFlags) =>
      (await import('./trust.js')).trust(folder, flags, context),
    );

  program
    .command('prune')
    .description(
      'Remove the worktrees and branches of merged and deleted sessions. A git ref keeps the work of each.',
    )
    .option('--dry-run', 'Only list them.')
    .option('--json', 'Print the result as JSON.')
    .action(async (flags: PruneFlags) => (await import('./prune.js')).prune(flags, context));

  program
    .command('coordinator')
    .description('Run a coordinator until Ctrl+C.')
    .option('--host <host>', 'The address to bind.', '127.0.0.1')
    .option('--port <port>', 'The port to bind; 0 for any free one.', String(COORDINATOR_PORT))
    .option('--no-auth', 'Ask for no token. On loopback only.')
    .action(async (flags: CoordinatorFlags) =>
      (await import('./coordinator.js')).runCoordinator(flags, context),
    );

  program
    .command('runner')
    .description(
      `Execute the runs of AGENT_ORCHESTRATOR_API_URL, by default port ${COORDINATOR_PORT} here, until Ctrl+C.`,
    )
    .action(async () => (await import('./runner.js')).runRunner(context));

  const local = program.command('local').description('Inspect or stop the local coordinator.');
  local
    .command('status', { isDefault: true })
    .description('Show whether it runs, and what it is doing. This starts nothing.')
    .option('--json', 'Print the state as JSON.')
    .action(async (flags: LocalFlags) => (await import('./local.js')).showStatus(flags, context));
  local
    .command('stop')
    .description('Stop it, unless it has work. Sessions are kept, and the next call starts it again.')
    .option('--force', 'Stop it even so. Active runs end, and can be resumed.')
    .option('--json', 'Print the state as JSON.')
    .action(async (flags: LocalFlags) => (await import('./local.js')).stop(flags, context));
  local
    .command('run', { hidden: true })
    .action(async () => (await import('./local-run.js')).runLocal(context));
}
