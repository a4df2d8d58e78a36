import { findBin } from '@quarterdeck/mcp-core';
import { ASSISTANT } from '../servers.js';
import { fieldsOf } from './child.js';
import { failedRow, holdLog, type Plan, type Row, type Served } from './serve.js';
import type { Session } from './session.js';

/** Starts the assistant on the servers that are running and set up. It keeps a todo server of its own. */
export async function serveAssistant(
  session: Session,
  plan: Plan & { hasModelKey: boolean },
  servers: Row[],
): Promise<Served & { link?: string }> {
  const attached = servers.filter(
    ({ name, url, error }) => url && name !== 'todo-mcp' && error?.code !== 'not_configured',
  );
  const flags = [
    ...(plan.port === undefined ? [] : ['--port', String(plan.port)]),
    ...(plan.readOnly ? ['--read-only'] : []),
  ];
  try {
    const child = session.spawn({
      name: ASSISTANT,
      command: [process.execPath, findBin(session.root, ASSISTANT), ...flags],
      env: {
        ...session.env,
        ASSISTANT_MCP_SERVERS: attached.map(({ name, url }) => `${name}=${url}`).join(),
      },
      tether: 'ipc',
      hint: 'If its port is taken, stop what holds it or add `--port assistant=PORT`.',
    });
    const linkIn = (line: string): string | undefined => /^Open (http\S+)$/.exec(line)?.[1];
    const followLog = holdLog(
      child,
      (line) => linkIn(line) !== undefined || fieldsOf(line).msg === 'listening',
    );
    const link = await child.waitFor(linkIn);
    const message = plan.hasModelKey ? 'Chat and boards.' : 'Boards only: set GEMINI_API_KEY for chat.';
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
