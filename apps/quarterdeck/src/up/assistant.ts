import { findBin } from '@quarterdeck/mcp-core';
import { ASSISTANT } from '../servers.js';
import { SERVER_SETTINGS } from '../settings.js';
import type { Launcher } from './launcher.js';
import { type Address, LOOPBACK, portOf } from './ports.js';
import type { Roster } from './roster.js';
import { bufferLog, manifestOf, notStarted, type ServerPlan, type StartedServer } from './serve.js';

/** Where it tried to listen. Port 0 is never taken, and so stands for one that cannot be found out. */
async function addressOf(launcher: Launcher, plan: ServerPlan): Promise<Address> {
  const { settings } = launcher;
  const usualPort = (): Promise<number> =>
    manifestOf(launcher, ASSISTANT).then(
      ({ default_port }) => default_port,
      () => 0,
    );
  const port = plan.port ?? Number(settings.text('APP_PORT') ?? (await usualPort()));
  const isPort = Number.isInteger(port) && port >= 0 && port <= 65_535;
  return { host: settings.text('APP_HOST') ?? LOOPBACK, port: isPort ? port : 0 };
}

/** Starts the assistant, which learns of the servers from the roster. */
export async function serveAssistant(
  launcher: Launcher,
  plan: ServerPlan,
  roster: Roster,
): Promise<StartedServer> {
  const flags = [
    '--link-json',
    '--supervised',
    ...(plan.port === undefined ? [] : ['--port', String(plan.port)]),
    ...(plan.readOnly ? ['--read-only'] : []),
  ];
  try {
    const child = launcher.spawn({
      name: ASSISTANT,
      command: [process.execPath, findBin(launcher.root, ASSISTANT), ...flags],
      env: launcher.env,
      watchParentBy: 'ipc',
      hint: `\`${ASSISTANT} doctor\` may show the repair.`,
    });
    roster.reportTo(child);
    const followLog = bufferLog(child);
    const link = await child.waitForLine(({ link }) => (typeof link === 'string' ? link : undefined));
    const message = launcher.settings.get(SERVER_SETTINGS.modelKey)
      ? 'Chat and boards.'
      : 'Boards only: set GEMINI_API_KEY for chat.';
    return {
      child,
      followLog,
      link,
      row: { name: ASSISTANT, url: new URL(link).origin, read_only: plan.readOnly, status: 'ok', message },
      startAgain: () => serveAssistant(launcher, { ...plan, port: portOf(link) }, roster),
    };
  } catch (error) {
    const failed = await notStarted(plan, error, await addressOf(launcher, plan));
    return { ...failed, startAgain: () => serveAssistant(launcher, plan, roster) };
  }
}
