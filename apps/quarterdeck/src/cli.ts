import { packageInfo, redactorOf, type Settings } from '@quarterdeck/base';
import { reportFailure } from '@quarterdeck/terminal';
import { NearSpellingCommand } from '@quarterdeck/terminal/commands';
import { CommanderError } from 'commander';
import { addConfig } from './commands/config.js';
import { addDemoAgent } from './commands/demo-agent.js';
import { addDoctor } from './commands/doctor.js';
import { addInbox } from './commands/inbox.js';
import { addSecrets } from './commands/secrets.js';
import { addStdio } from './commands/stdio.js';
import { addToken } from './commands/token.js';
import { addUp } from './commands/up.js';
import type { Context } from './context.js';
import { readSettings } from './settings.js';

/** Runs one verb and returns the exit status: 0, 1 (failed) or 2 (usage). */
export async function runQuarterdeck(args: string[], host: Omit<Context, 'openSettings'>): Promise<number> {
  const { stdout, stderr, env } = host.terminal;
  let settings: Settings | undefined;
  const context: Context = {
    ...host,
    openSettings: (options) => (settings = readSettings(options.env ?? env, options)),
  };
  let status = 0;
  const program = new NearSpellingCommand('quarterdeck')
    .description('The command for all Quarterdeck servers at once.')
    .version(packageInfo().version)
    .exitOverride()
    .showHelpAfterError('Add --help for usage.')
    .configureOutput({ writeOut: (text) => stdout.write(text), writeErr: (text) => stderr.write(text) });
  for (const addVerb of [addUp, addInbox, addConfig, addDoctor, addSecrets, addToken, addStdio, addDemoAgent])
    addVerb(program, context, (result) => (status = result));

  try {
    await program.parseAsync(args, { from: 'user' });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
    return reportFailure(
      error,
      host.terminal,
      redactorOf(settings ?? readSettings(env, { readPipe: false })),
    );
  }
}
