import { AppError, messageOf, untilAborted } from '@quarterdeck/base';
import { coordinatorAuthentication, startCoordinator } from '@quarterdeck/coordinator';
import { isLoopback } from '@quarterdeck/http';
import { type CommandContext, MCP_SETTINGS } from '@quarterdeck/mcp-core';
import { parsePort } from '@quarterdeck/terminal/commands';

export interface CoordinatorFlags {
  host: string;
  port: string;
  auth: boolean;
}

function portFrom(text: string): number {
  try {
    return parsePort(text);
  } catch (error) {
    throw new AppError('invalid_input', `"${text}" is no port.`, { hint: messageOf(error) });
  }
}

export async function runCoordinator(
  flags: CoordinatorFlags,
  { open, signal }: CommandContext,
): Promise<void> {
  const { host, auth } = flags;
  const port = portFrom(flags.port);
  if (!auth && !isLoopback(host)) {
    throw new AppError('invalid_input', `--no-auth works on loopback only, and ${host} is not.`, {
      hint: 'Leave out --no-auth, or bind 127.0.0.1.',
    });
  }
  const context = open();
  if (context.settings.problem) throw context.settings.problem;
  // A warning only, since one .env may serve a read-only facade and its coordinator.
  if (context.settings.get(MCP_SETTINGS.readOnly))
    context.logger.warn('read-only mode does not apply to a coordinator', {
      hint: 'Whoever has its token can start runs. Give it an AGENT_ORCHESTRATOR_TOKEN of its own.',
    });
  const authenticate = coordinatorAuthentication(context, { noAuth: !auth });
  const coordinator = await startCoordinator(context, { host, port, authenticate });
  context.logger.notice('listening', { url: coordinator.url, database: coordinator.database });
  await untilAborted(signal);
  await coordinator.close();
}
