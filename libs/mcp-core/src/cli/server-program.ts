import { authenticationFor, mcpResource, oauthFrom, LOCAL_USER } from '@quarterdeck/auth';
import {
  AppError,
  createContext,
  type TextSink,
  toAppError,
  unknownName,
  untilAborted,
} from '@quarterdeck/base';
import { logSinkFor, type Terminal } from '@quarterdeck/terminal';
import { addDoctorCommand, createProgram, parsePort, refuseOption } from '@quarterdeck/terminal/commands';
import type { Command } from 'commander';
import type { ServerDefinition } from '../server/definition.js';
import { manifestOf } from '../server/manifest.js';
import { Runtime } from '../server/runtime.js';
import { withCommonSettings } from '../server/settings.js';
import { callInTerminal } from './call.js';
import { runChecks } from './doctor.js';
import { followInTerminal } from './follow.js';
import { printAttention } from './print-attention.js';
import { addToolCommand, verbsOf } from './tool-command.js';

interface ServeOptions {
  http?: boolean;
  host: string;
  port: number;
  auth: boolean;
  manifest?: boolean;
  attention?: boolean;
}

async function serveOverHttp<Services>(
  runtime: Runtime<Services>,
  options: ServeOptions,
  signal: AbortSignal,
): Promise<void> {
  const { startHttpServer } = await import('../http/server.js');
  const { context, definition } = runtime;
  const oauth = options.auth ? oauthFrom(context.settings, mcpResource(definition.name)) : undefined;
  const server = await startHttpServer(runtime, {
    ...options,
    oauth,
    authenticate: authenticationFor(context, { ...options, oauth }),
  });
  runtime.context.logger.notice('listening', { url: server.url });
  await untilAborted(signal);
  await server.close(400);
}

/** Programs read this output, so a failure is printed as JSON too. */
async function printManifest<Services>(runtime: () => Runtime<Services>, stdout: TextSink): Promise<void> {
  const print = (value: unknown): void => void stdout.write(`${JSON.stringify(value, null, 2)}\n`);
  try {
    print(await manifestOf(runtime()));
  } catch (error) {
    print({ error: toAppError(error)?.toBody() });
    throw error;
  }
}

/** `serve` is the default verb, so a mistyped verb, with its flags, or a forgotten --http arrives there. */
function checkServeUsage(serve: Command, program: Command): void {
  const [verb] = serve.args;
  if (verb?.startsWith('-')) refuseOption(serve, verb);
  if (verb !== undefined) {
    const verbs = program.commands.flatMap((command) => [command.name(), ...command.aliases()]);
    const known = verbs.filter((name) => !name.includes('_'));
    const { message, hint } = unknownName('command', verb, known, 'Add --help for all of them.');
    throw new AppError('invalid_input', message, { hint });
  }
  if (
    !serve.opts().http &&
    ['host', 'port', 'auth'].some((name) => serve.getOptionValueSource(name) === 'cli')
  ) {
    throw new AppError('invalid_input', '--host, --port and --no-auth are for HTTP.', {
      hint: 'Add --http.',
    });
  }
}

export async function runServerProgram<Services>(
  definition: ServerDefinition<Services>,
  argv: string[],
  terminal: Terminal,
  signal: AbortSignal,
): Promise<number> {
  const { program, settings, setExitStatus, run } = createProgram(
    { ...definition, settings: withCommonSettings(definition.settings) },
    terminal,
  );
  let opened: Runtime<Services> | undefined;
  const runtime = (): Runtime<Services> =>
    (opened ??= new Runtime(definition, createContext(settings(), logSinkFor(terminal, settings().home))));

  program
    .command('serve', { isDefault: true })
    .alias('mcp')
    .description('Serve MCP on stdio, or with --http at /mcp. This is the default.')
    .option('--http', 'Serve Streamable HTTP.')
    .option('--host <host>', 'The address to bind.', '127.0.0.1')
    .option('--port <port>', 'The port to bind; 0 for any free one.', parsePort, definition.defaultPort)
    .option('--no-auth', 'Ask for no token. On loopback only.')
    .option('--manifest', 'Print the tools and settings as JSON, and exit.')
    .option('--attention', 'Print what needs a person as JSON, and exit.')
    .allowExcessArguments()
    .allowUnknownOption()
    .action(async (options: ServeOptions, serve: Command) => {
      checkServeUsage(serve, program);
      if (options.manifest) await printManifest(runtime, terminal.stdout);
      else if (options.attention) setExitStatus(await printAttention(runtime(), terminal.stdout, signal));
      else if (options.http) await serveOverHttp(runtime(), options, signal);
      else await (await import('../protocol/stdio.js')).serveOverStdio(runtime(), terminal, signal);
    });

  addDoctorCommand(program, terminal, setExitStatus, async () => runChecks(runtime(), signal));

  // Making every tool's flags takes longer than most commands do.
  const asked = definition.tools.find((tool) => verbsOf(tool).includes(argv[0]!));
  for (const tool of asked ? [asked] : definition.tools) {
    addToolCommand(program, tool, async (request, { json: asJson = false, follow }) => {
      const call = follow ? followInTerminal : callInTerminal;
      setExitStatus(await call(runtime(), terminal, { ...request, asJson, signal }));
    });
  }
  definition.addCommands?.(program, {
    terminal,
    services: () => runtime().services(),
    refusalOf: (tool) => runtime().catalogue.refusalOf(tool, LOCAL_USER),
    open: () => runtime().context,
    signal,
    setExitStatus,
  });

  const status = await run(argv);
  await opened?.close();
  return status;
}
