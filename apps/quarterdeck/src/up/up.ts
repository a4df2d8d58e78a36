import { loadToken, TOKEN_SETTING } from '@quarterdeck/auth';
import { BASE_SETTINGS, type Settings, tokenFileIn, untilAborted } from '@quarterdeck/base';
import { MCP_SETTINGS } from '@quarterdeck/mcp-core';
import { logSinkFor } from '@quarterdeck/terminal';
import type { Context } from '../context.js';
import { type AppName, ASSISTANT, SERVERS } from '../servers.js';
import { checkUsable, serverEnvironment } from '../settings.js';
import { serveAssistant } from './assistant.js';
import { serveWithBackend } from './backends.js';
import { Launcher } from './launcher.js';
import { formatReport } from './report.js';
import type { StartedServer } from './serve.js';

export type Ports = Partial<Record<AppName, number>>;

export interface UpFlags {
  demo?: boolean;
  port?: Ports;
  readOnly?: boolean;
  dotenv?: string;
  json?: boolean;
}

const isSilent = (settings: Settings): boolean =>
  settings.get(BASE_SETTINGS.logLevel).toLowerCase() === 'silent';

function announce(
  started: StartedServer[],
  link: string | undefined,
  settings: Settings,
  flags: UpFlags,
  { terminal }: Context,
): void {
  const servers = started.map(({ row }) => row);
  const tokenFile = settings.get(TOKEN_SETTING) ? undefined : tokenFileIn(settings.home);
  if (flags.json) {
    terminal.stdout.write(
      `${JSON.stringify({ servers: servers.slice(0, -1), assistant: { ...servers.at(-1), link }, token_file: tokenFile })}\n`,
    );
    return;
  }
  const closing = started.some(({ child }) => child)
    ? `${link ? `Open ${link}\n\n` : ''}Clients send "Authorization: Bearer TOKEN"; the token is in ${tokenFile ?? 'MCP_AUTH_TOKEN'}.\nCtrl+C stops everything.`
    : 'No server started.';
  terminal.stdout.write(`${formatReport(servers, closing, terminal)}\n`);
}

/** Passes the servers' logs on and reports any process that ends, until every server has. */
async function watch(
  started: StartedServer[],
  launcher: Launcher,
  settings: Settings,
  { terminal }: Context,
): Promise<void> {
  const servers = started.flatMap(({ child }) => child ?? []);
  if (!isSilent(settings)) {
    const log = logSinkFor(terminal, settings.home);
    for (const { followLog } of started) followLog?.((line) => log.write(`${line}\n`));
  }
  for (const child of launcher.children) {
    if (child.isStopping) continue;
    void child.ended.then((how) => {
      if (!child.isStopping)
        terminal.stderr.write(`${child.options.name} ended with ${how}. Start again to bring it back.\n`);
    });
  }
  await Promise.all(servers.map(({ ended }) => ended));
}

/** Serves until the signal aborts (status 0) or no server is left (status 1). */
export async function up(flags: UpFlags, context: Context): Promise<number> {
  const { root, signal, terminal } = context;
  const settings = context.openSettings({ dotenv: flags.dotenv });
  checkUsable(settings);
  const readOnly = flags.readOnly ?? settings.get(MCP_SETTINGS.readOnly);
  // A silent server would never tell us its address, so the silence is kept here instead.
  const env = { ...serverEnvironment(settings), ...(isSilent(settings) && { LOG_LEVEL: 'error' }) };
  const launcher = new Launcher(root, settings, env, loadToken(settings), signal);

  const run = async (): Promise<void> => {
    const started = await Promise.all(
      SERVERS.map((name) =>
        serveWithBackend(launcher, { name, port: flags.port?.[name], readOnly }, flags.demo ?? false),
      ),
    );
    if (signal.aborted) return;
    const plan = { name: ASSISTANT, port: flags.port?.[ASSISTANT], readOnly } as const;
    const assistant = await serveAssistant(
      launcher,
      plan,
      started.map(({ row }) => row),
    );
    if (signal.aborted) return;
    started.push(assistant);
    announce(started, assistant.link, settings, flags, context);
    await watch(started, launcher, settings, context);
  };
  try {
    await Promise.race([untilAborted(signal), run()]);
    return signal.aborted ? 0 : 1;
  } finally {
    await launcher.close();
    for (const note of launcher.closingNotes) terminal.stderr.write(`${note}\n`);
  }
}
