import { findBin } from '@quarterdeck/mcp-core';
import { ASSISTANT } from '../servers.js';
import { SERVER_SETTINGS } from '../settings.js';
import type { Launcher } from './launcher.js';
import { bufferLog, failedRow, type ReportRow, type ServerPlan, type StartedServer } from './serve.js';

/** Starts the assistant on the servers that are running and set up. It keeps a todo server of its own. */
export async function serveAssistant(
  launcher: Launcher,
  plan: ServerPlan,
  servers: ReportRow[],
): Promise<StartedServer & { link?: string }> {
  const attached = servers.filter(
    ({ name, url, error }) => url && name !== 'todo-mcp' && error?.code !== 'not_configured',
  );
  const flags = [
    '--link-json',
    ...(plan.port === undefined ? [] : ['--port', String(plan.port)]),
    ...(plan.readOnly ? ['--read-only'] : []),
  ];
  try {
    const child = launcher.spawn({
      name: ASSISTANT,
      command: [process.execPath, findBin(launcher.root, ASSISTANT), ...flags],
      env: {
        ...launcher.env,
        ASSISTANT_MCP_SERVERS: attached.map(({ name, url }) => `${name}=${url}`).join(),
      },
      watchParentBy: 'ipc',
      hint: 'If its port is taken, stop what holds it or add `--port assistant=PORT`.',
    });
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
    };
  } catch (error) {
    return { row: failedRow(plan, error) };
  }
}
