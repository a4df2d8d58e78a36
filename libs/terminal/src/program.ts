import { packageInfo, redactorOf, Settings, type SettingSpec } from '@quarterdeck/base';
import { type Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { withValuesJoined } from './argv.js';
import { reportFailure } from './main.js';
import { NearSpellingCommand } from './suggestions.js';
import { screenOf, type Terminal } from './terminal.js';
import { wrap } from './text.js';

interface ProgramShell {
  program: Command;
  /** The settings, flags included. Call it inside an action. */
  settings: () => Settings;
  setExitStatus: (status: number) => void;
  /** Parses and runs, explains any failure, and gives the exit status. */
  run: (argv: string[]) => Promise<number>;
}

export function parsePort(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new InvalidArgumentError('A port is a number from 0 to 65535.');
}

/** The frame of every bin's command line: version, a flag for each setting that has one, and exit statuses. */
export function createProgram(
  {
    name,
    description,
    settings: specs,
  }: { name: string; description: string; settings: readonly SettingSpec[] },
  terminal: Terminal,
): ProgramShell {
  const program = new NearSpellingCommand(name)
    .description(description)
    .version(packageInfo().version)
    .option('-v, --verbose', 'Log at the debug level.')
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => void terminal.stdout.write(text),
      writeErr: (text) => void terminal.stderr.write(text),
    })
    .showHelpAfterError('Add --help to see what is accepted.');
  const flagged = specs.flatMap((spec) => {
    if (!spec.flag) return [];
    const option = new Option(spec.flag, spec.description);
    program.addOption(option);
    return [[spec.name, option.attributeName()] as const];
  });

  let read: Settings | undefined;
  const settings = (): Settings => {
    const given = program.opts<Record<string, string | boolean | undefined>>();
    const flags = Object.fromEntries(
      flagged.map(([variable, attribute]) => [variable, given[attribute]?.toString()]),
    );
    if (given.verbose) flags.LOG_LEVEL = 'debug';
    return (read ??= new Settings({ program: name, specs, flags, env: terminal.env }));
  };

  let exitStatus = 0;
  const run = async (argv: string[]): Promise<number> => {
    try {
      await program.parseAsync(withValuesJoined(program, argv), { from: 'user' });
      return exitStatus;
    } catch (error) {
      if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : 2;
      const screen = screenOf(terminal.stderr, terminal.env);
      return reportFailure(
        error,
        terminal,
        read && redactorOf(read),
        screen && ((text) => wrap(text, screen.width)),
      );
    }
  };
  return { program, settings, setExitStatus: (status) => (exitStatus = status), run };
}
