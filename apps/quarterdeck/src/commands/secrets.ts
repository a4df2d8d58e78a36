import fs from 'node:fs';
import path from 'node:path';
import { expandPath, packageInfo } from '@quarterdeck/base';
import { describeFailures, describeSuccess, syncSecrets } from '@quarterdeck/secrets';
import { type Command, InvalidArgumentError } from 'commander';
import type { Context } from '../context.js';
import { describeApp } from '../manifest.js';
import { APPS, named } from '../servers.js';

interface Flags {
  template?: string;
  out?: string;
  timeout: number;
}

function parseSeconds(text: string): number {
  const seconds = Number(text);
  if (seconds > 0 && seconds <= 3600) return seconds;
  throw new InvalidArgumentError('Give a number of seconds above 0 and up to 3600.');
}

function chooseFiles(
  flags: Flags,
  { root, terminal: { env }, openSettings }: Context,
): { template: string; out: string } {
  const settings = openSettings({ readPipe: false });
  const inUse = settings.file ?? path.join(packageInfo().isCheckout ? root : settings.home, '.env');
  const ownTemplate = [path.dirname(inUse), root]
    .map((folder) => path.join(folder, '.env.tpl'))
    .find((file) => fs.existsSync(file));
  return {
    template: expandPath(flags.template ?? ownTemplate ?? path.join(root, '.env.example'), env),
    out: expandPath(flags.out ?? inUse, env),
  };
}

async function secrets(app: string | undefined, flags: Flags, context: Context): Promise<number> {
  const { signal, terminal } = context;
  const { env } = terminal;
  const files = chooseFiles(flags, context);
  const manifest = app === undefined ? undefined : await describeApp(named(app, APPS), context);
  const only = manifest?.settings.map(({ name }) => name);
  const result = await syncSecrets({ ...files, only, env, signal, timeoutSeconds: flags.timeout });
  if (result.ok) terminal.stdout.write(`${describeSuccess(result, files)}\n`);
  else terminal.stderr.write(`${describeFailures(result, files)}\n`);
  return result.ok ? 0 : 1;
}

export function addSecrets(program: Command, context: Context, setStatus: (status: number) => void): void {
  program
    .command('secrets')
    .description("Fill the servers' .env from the op:// references in a template.")
    .argument('[app]', `only the variables of one server: ${APPS.join(', ')}`)
    .option('--template <file>', 'by default .env.tpl if there is one, else .env.example')
    .option('--out <file>', 'by default the .env that the servers read')
    .option('--timeout <seconds>', 'how long to wait for each `op read`', parseSeconds, 60)
    .action(async (app: string | undefined, flags: Flags) => setStatus(await secrets(app, flags, context)));
}
