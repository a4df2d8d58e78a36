import path from 'node:path';
import { loadToken } from '@quarterdeck/auth';
import { type Environment, type Settings, untilAborted } from '@quarterdeck/base';
import { paintFor } from '@quarterdeck/terminal';
import { type Context, openSettings } from '../context.js';
import { type AppName, ASSISTANT, SERVERS } from '../servers.js';
import { serveAssistant } from './assistant.js';
import { bringUp } from './backends.js';
import { formatReport } from './report.js';
import type { Served } from './serve.js';
import { Session } from './session.js';

export type Ports = Partial<Record<AppName, number>>;

export interface UpFlags {
  demo?: boolean;
  port?: Ports;
  readOnly?: boolean;
  dotenv?: string;
  json?: boolean;
}

const isSilent = (settings: Settings): boolean => settings.get('LOG_LEVEL')?.toLowerCase() === 'silent';

function serverEnvironment(settings: Settings): Environment {
  return {
    ...settings.env,
    ...(settings.file && { QUARTERDECK_DOTENV: settings.file }),
    // A silent server would never tell us its address, so the silence is kept here instead.
    ...(isSilent(settings) && { LOG_LEVEL: 'error' }),
  };
}

function announce(
  served: Served[],
  link: string | undefined,
  settings: Settings,
  flags: UpFlags,
  { terminal }: Context,
): void {
  const servers = served.map(({ row }) => row);
  const tokenFile = settings.get('MCP_AUTH_TOKEN') ? undefined : path.join(settings.home, 'token');
  if (flags.json) {
    terminal.stdout.write(
      `${JSON.stringify({ servers: servers.slice(0, -1), assistant: { ...servers.at(-1), link }, token_file: tokenFile })}\n`,
    );
    return;
  }
  const closing = served.some(({ child }) => child)
    ? `${link ? `Open ${link}\n\n` : ''}Clients send "Authorization: Bearer TOKEN"; the token is in ${tokenFile ?? 'MCP_AUTH_TOKEN'}.\nCtrl+C stops everything.`
    : 'No server started.';
  terminal.stdout.write(`${formatReport(servers, paintFor(terminal.stdout, terminal.env))}\n\n${closing}\n`);
}

/** Passes the servers' logs on and reports any process that ends, until every server has. */
async function watch(
  served: Served[],
  session: Session,
  settings: Settings,
  { terminal }: Context,
): Promise<void> {
  const servers = served.flatMap(({ child }) => child ?? []);
  if (!isSilent(settings)) {
    for (const { followLog } of served) followLog?.((line) => terminal.stderr.write(`${line}\n`));
  }
  for (const child of session.children) {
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
  const settings = openSettings(terminal.env, { QUARTERDECK_DOTENV: flags.dotenv });
  // The file may hold the token or MCP_READ_ONLY, so nothing starts without it.
  if (settings.problem) throw settings.problem;
  const readOnly = flags.readOnly ?? settings.boolean('MCP_READ_ONLY');
  const session = new Session(root, serverEnvironment(settings), loadToken(settings), signal);

  const run = async (): Promise<void> => {
    const served = await Promise.all(
      SERVERS.map((name) =>
        bringUp(session, { name, port: flags.port?.[name], readOnly }, flags.demo ?? false),
      ),
    );
    if (signal.aborted) return;
    const hasModelKey = settings.get('GEMINI_API_KEY') !== undefined;
    const plan = { name: ASSISTANT, port: flags.port?.[ASSISTANT], readOnly, hasModelKey } as const;
    const assistant = await serveAssistant(
      session,
      plan,
      served.map(({ row }) => row),
    );
    if (signal.aborted) return;
    served.push(assistant);
    announce(served, assistant.link, settings, flags, context);
    await watch(served, session, settings, context);
  };
  try {
    await Promise.race([untilAborted(signal), run()]);
    return signal.aborted ? 0 : 1;
  } finally {
    await session.close();
    for (const words of session.partingWords) terminal.stderr.write(`${words}\n`);
  }
}
