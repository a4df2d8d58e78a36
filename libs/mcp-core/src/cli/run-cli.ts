import { createContext, Settings } from '@quarterdeck/base';
import { logSinkFor, reportFailure, runProcess, type Terminal } from '@quarterdeck/terminal';
import type { ServerDefinition } from '../server/definition.js';
import { Runtime } from '../server/runtime.js';
import { withCommonSettings } from '../server/settings.js';

/** A server's whole command line. It resolves with the exit status. */
export async function runCli<Services>(
  definition: ServerDefinition<Services>,
  argv: string[],
  terminal: Terminal,
  signal: AbortSignal,
): Promise<number> {
  const printsAttention = argv.length === 1 && argv[0] === '--attention';
  if (argv.length > 0 && !printsAttention)
    return (await import('./server-program.js')).runServerProgram(definition, argv, terminal, signal);
  // How clients and the inbox start a server: it needs no parser, and so starts sooner.
  try {
    const settings = new Settings({
      program: definition.name,
      specs: withCommonSettings(definition.settings),
      env: terminal.env,
    });
    const context = createContext(settings, logSinkFor(terminal, settings.home));
    if (printsAttention) {
      const { printAttention } = await import('./print-attention.js');
      return await printAttention(new Runtime(definition, context), terminal.stdout, signal);
    }
    // Loaded here, since a command in a terminal needs none of the protocol.
    const { serveOverStdio } = await import('../protocol/stdio.js');
    await serveOverStdio(new Runtime(definition, context), terminal, signal);
    return 0;
  } catch (error) {
    return reportFailure(error, terminal);
  }
}

/** All that a server's `main.ts` does. */
export function runMain<Services>(definition: ServerDefinition<Services>): Promise<never> {
  return runProcess((argv, terminal, signal) => runCli(definition, argv, terminal, signal));
}
