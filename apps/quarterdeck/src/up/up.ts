import { loadToken } from '@quarterdeck/auth';
import { BASE_SETTINGS, type Settings, untilAborted } from '@quarterdeck/base';
import { MCP_SETTINGS } from '@quarterdeck/mcp-core';
import { logSinkFor } from '@quarterdeck/terminal';
import type { Context } from '../context.js';
import type { Demo } from '../demo/demo.js';
import { type AppName, ASSISTANT, SERVERS } from '../servers.js';
import { checkUsable, serverEnvironment } from '../settings.js';
import { serveAssistant } from './assistant.js';
import { serveWithBackend } from './backends.js';
import { keepRunning } from './keep-running.js';
import { Launcher } from './launcher.js';
import { printReport } from './report.js';
import { Roster } from './roster.js';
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

/** Passes the servers' logs on, restarts those that end and says so, until every one has been given up on. */
async function watch(
  started: StartedServer[],
  launcher: Launcher,
  roster: Roster,
  flags: UpFlags,
  { terminal }: Context,
): Promise<void> {
  const { settings, signal } = launcher;
  const log = isSilent(settings) ? undefined : logSinkFor(terminal, settings.home);
  const follow = ({ followLog }: StartedServer): void => followLog?.((line) => log?.write(`${line}\n`));
  const say = (text: string): void => void terminal.stderr.write(`${text}\n`);
  const backends = [...launcher.children].filter(
    (child) => !started.some((server) => server.child === child),
  );
  for (const backend of backends) {
    void backend.causeOfEnd().then((cause) => {
      if (!backend.isStopping) say(`${cause} Start again to bring it back.`);
    });
  }
  started.forEach(follow);
  await Promise.all(
    started.map((first) =>
      keepRunning(first, {
        signal,
        onDown(server, problem) {
          say(`${problem.message} ${problem.hint}`);
          roster.update(server, problem);
        },
        onUp(server) {
          follow(server);
          say(`${server.row.name} is running at ${server.row.url}.`);
          roster.update(server);
          // The link signs a browser in, so it stays out of the log. One that was printed still works.
          if (server.link && !first.link && !flags.json) terminal.stdout.write(`Open ${server.link}\n`);
        },
      }),
    ),
  );
}

async function serveAll(flags: UpFlags, context: Context, demo?: Demo): Promise<number> {
  const { root, signal, terminal } = context;
  const settings = context.openSettings(demo ? { env: demo.env } : { dotenv: flags.dotenv });
  checkUsable(settings);
  const readOnly = flags.readOnly ?? settings.get(MCP_SETTINGS.readOnly);
  // A silent server would never tell us its address, so the silence is kept here instead.
  const env = { ...serverEnvironment(settings), ...(isSilent(settings) && { LOG_LEVEL: 'error' }) };
  const launcher = new Launcher(root, settings, env, loadToken(settings), signal, demo?.places.repository);

  const run = async (): Promise<void> => {
    const started = await Promise.all(
      SERVERS.map((name) => serveWithBackend(launcher, { name, port: flags.port?.[name], readOnly }, demo)),
    );
    const notes = await demo?.notes;
    if (signal.aborted) return;
    const plan = { name: ASSISTANT, port: flags.port?.[ASSISTANT], readOnly } as const;
    const roster = new Roster(started, demo !== undefined);
    started.push(await serveAssistant(launcher, plan, roster));
    if (signal.aborted) return;
    for (const { row } of started) if (row.url) row.note = notes?.[row.name];
    printReport(started, { settings, json: flags.json, demo: demo?.places }, terminal);
    if (started.some(({ child }) => child)) await watch(started, launcher, roster, flags, context);
  };
  try {
    await Promise.race([untilAborted(signal), run()]);
    return signal.aborted ? 0 : 1;
  } finally {
    await launcher.close();
    for (const note of launcher.closingNotes) terminal.stderr.write(`${note}\n`);
  }
}

/** Serves until the signal aborts (status 0) or no server is left (status 1). */
export async function up(flags: UpFlags, context: Context): Promise<number> {
  if (!flags.demo) return serveAll(flags, context);
  const { openDemo } = await import('../demo/demo.js');
  const demo = await openDemo(flags.dotenv, context);
  try {
    return await serveAll(flags, context, demo);
  } finally {
    await demo.close();
  }
}
