import { type AttentionItem, byUrgency } from '@quarterdeck/mcp-core';
import type { Context } from '../context.js';
import type { ServerName } from '../servers.js';
import { checkUsable, serverEnvironment } from '../settings.js';
import { askServer } from './ask-server.js';

export interface InboxFlags {
  dotenv?: string;
  timeout: number;
  json?: boolean;
}

export interface Inbox {
  items: (AttentionItem & { server: string })[];
  /** Those that answered. */
  servers: string[];
  /** Why items may be missing. */
  problems: { server: string; message: string; hint: string }[];
}

/** Nobody has set it up, or MCP_TOOLS leaves out its list. */
const LEFT_OUT = ['not_configured', 'not_found'];

/** Prints what needs a person, and gives 1 if that may not be all. */
export async function inbox(
  servers: readonly ServerName[],
  flags: InboxFlags & { mustBeSetUp: boolean },
  context: Context,
): Promise<number> {
  const settings = context.openSettings({ dotenv: flags.dotenv });
  checkUsable(settings);
  const env = serverEnvironment(settings);
  const answers = await Promise.all(
    servers.map(async (server) => ({ server, ...(await askServer(server, env, flags.timeout, context)) })),
  );
  if (context.signal.aborted) return 1;

  const found: Inbox = { items: [], servers: [], problems: [] };
  for (const { server, ...answer } of answers) {
    if ('items' in answer) {
      found.items = found.items.concat(answer.items.map((item) => ({ ...item, server })));
      found.servers.push(server);
      found.problems.push(...(answer.problems ?? []).map((problem) => ({ server, ...problem })));
    } else if (flags.mustBeSetUp || !LEFT_OUT.includes(answer.error.code)) {
      found.problems.push({ server, message: answer.error.message, hint: answer.error.hint });
    }
  }
  found.items.sort(byUrgency);

  const { terminal } = context;
  const text = flags.json
    ? JSON.stringify(found, null, 2)
    : (await import('./show.js')).showInbox(found, terminal, flags.dotenv && settings.file);
  terminal.stdout.write(`${text}\n`);
  return found.problems.length > 0 ? 1 : 0;
}
