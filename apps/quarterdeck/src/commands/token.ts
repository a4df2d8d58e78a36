import type { Command } from 'commander';
import type { Context } from '../context.js';
import type { CreateFlags, TokenFlags } from '../token/token.js';

const load = (): Promise<typeof import('../token/token.js')> => import('../token/token.js');

export function addToken(program: Command, context: Context): void {
  const token = program.command('token').description('Make, list and revoke named tokens for a team.');
  const verb = (name: string, description: string): Command =>
    token
      .command(name)
      .description(description)
      .option('--dotenv <file>', 'the settings file')
      .option('--json', 'print the result as JSON');

  verb('create', 'Make a token and print it. Only its hash is kept, so it cannot be shown again.')
    .argument('<name>', 'who holds it, as audit lines will say')
    .option('--scope <scope...>', 'read, write, SERVER:read, SERVER:write, runner or admin')
    .option('--expires <when>', 'such as 90d, 12h or 2030-01-31; by default never')
    .option('--owner <name>', 'whose todos, sessions and threads it has; by default its own')
    .action(async (name: string, flags: CreateFlags) => (await load()).create(name, flags, context));
  verb('list', 'Show the tokens, without their values.').action(async (flags: TokenFlags) =>
    (await load()).list(flags, context),
  );
  verb('revoke', 'End a token within five seconds on every running server. Its owner keeps their data.')
    .argument('<name>', 'from `token list`')
    .action(async (name: string, flags: TokenFlags) => (await load()).revoke(name, flags, context));
}
