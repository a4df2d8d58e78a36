import { createContext, isAppError, packageInfo, type Settings, untilAborted } from '@quarterdeck/base';
import { type Manifest, withCommonSettings } from '@quarterdeck/mcp-core';
import type { Terminal } from '@quarterdeck/terminal';
import { addDoctorCommand, createProgram } from '@quarterdeck/terminal/commands';
import { connectToSupervisor } from './servers/supervisor.js';
import { DEFAULT_PORT, SETTING_SPECS } from './settings.js';

const IDENTITY = {
  name: 'quarterdeck-assistant',
  description: 'A chat assistant and a page for all Quarterdeck servers.',
};

interface ServeFlags {
  auth: boolean;
  manifest?: boolean;
  linkJson?: boolean;
  supervised?: boolean;
}

/** `check` throws if a setting is unusable. */
function manifestOf({ specs }: Settings, check: () => unknown): Omit<Manifest, 'probe'> {
  const manifest = {
    ...IDENTITY,
    version: packageInfo().version,
    default_port: DEFAULT_PORT,
    settings: specs,
    tools: [],
  };
  try {
    check();
    return manifest;
  } catch (error) {
    if (!isAppError(error)) throw error;
    return { ...manifest, problem: error.toBody() };
  }
}

export function runAssistant(argv: string[], terminal: Terminal, signal: AbortSignal): Promise<number> {
  const { program, settings, setExitStatus, run } = createProgram(
    { ...IDENTITY, settings: withCommonSettings(SETTING_SPECS) },
    terminal,
  );
  program
    .option('--http', 'Accepted for symmetry with the servers: the assistant always serves HTTP.')
    .option('--no-auth', 'Ask for no token. On loopback only.')
    .option('--manifest', 'Print the settings as JSON, and exit.')
    .option('--link-json', 'Print the sign-in link as one line of JSON.')
    .option('--supervised', 'Take the servers and their states from `quarterdeck up`, over IPC.')
    .action(async ({ auth, manifest, linkJson, supervised }: ServeFlags) => {
      const { startAssistant, wireForInspection } = await import('./assistant.js');
      const context = createContext(settings(), terminal.stderr);
      if (manifest) {
        const described = manifestOf(settings(), () => wireForInspection(context));
        return void terminal.stdout.write(`${JSON.stringify(described, null, 2)}\n`);
      }
      const supervisor = supervised ? await connectToSupervisor(signal) : undefined;
      const assistant = await startAssistant(context, { auth, childLog: terminal.stderr, supervisor });
      context.logger.notice('listening', { url: assistant.url });
      // The link signs a browser in, so it stays out of the log.
      const { link } = assistant;
      terminal.stdout.write(`${linkJson ? JSON.stringify({ link }) : `Open ${link}`}\n`);
      await untilAborted(signal);
      await assistant.close();
      await context.logger.flush();
    });
  addDoctorCommand(program, terminal, setExitStatus, async () => {
    const { examine } = await import('./doctor.js');
    return examine(createContext(settings(), terminal.stderr));
  });
  return run(argv);
}
