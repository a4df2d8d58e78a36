import type { Command } from 'commander';
import type { Context } from '../context.js';
import type { SecretsFlags } from '../secrets/secrets.js';
import { APPS } from '../servers.js';
import { secondsUpTo } from './seconds.js';

export function addSecrets(program: Command, context: Context, setStatus: (status: number) => void): void {
  program
    .command('secrets')
    .description("Fill the servers' .env from the op:// references in a template.")
    .argument('[app]', `only the variables of one server: ${APPS.join(', ')}`)
    .option(
      '--template <file>',
      "by default .env.tpl beside the servers' .env or in the package, else .env.example",
    )
    .option('--out <file>', 'by default the .env that the servers read')
    .option('--timeout <seconds>', 'how long to wait for each `op read`', secondsUpTo(3600), 60)
    .action(async (app: string | undefined, flags: SecretsFlags) => {
      const { secrets } = await import('../secrets/secrets.js');
      setStatus(await secrets(app, flags, context));
    });
}
