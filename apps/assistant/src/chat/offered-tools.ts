import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import type { Principal } from '@quarterdeck/auth';
import type { Deadline } from '@quarterdeck/base';
import { takesArgument } from '../servers/takes-argument.js';
import type { ToolServer } from '../servers/tool-server.js';

/** A tool, and the server that has it. */
export interface OfferedTool {
  server: ToolServer;
  tool: Tool;
}

/** @limit The end of a turn's time, kept for the model's answer. A tool's own wait is shortened to end before it. */
const RESERVE_SECONDS = 10;

/** The user's tools by the name that the model sees: the tool's own, unless an earlier server has taken it. */
export function offeredTools(servers: ToolServer[], principal: Principal): Map<string, OfferedTool> {
  const offers = new Map<string, OfferedTool>();
  for (const server of servers) {
    for (const tool of server.toolsFor(principal)) {
      const name = offers.has(tool.name) ? `${server.name}_${tool.name}` : tool.name;
      offers.set(name.replace(/\W/g, '_').slice(0, 64), { server, tool });
    }
  }
  return offers;
}

/** The longest wait that a tool may be given now. */
export const secondsToWait = (deadline: Deadline): number =>
  Math.min(600, Math.max(1, Math.floor(deadline.leftMs / 1000) - RESERVE_SECONDS));

/** The arguments as they are shown: with the person's zone, and with the model's own wait cut to `seconds`. */
export function completeArguments(
  tool: Tool,
  given: Record<string, unknown>,
  { timeZone, seconds }: { timeZone: string; seconds: number },
): Record<string, unknown> {
  const args = { ...given };
  if (takesArgument(tool, 'time_zone')) args.time_zone ||= timeZone;
  if (!takesArgument(tool, 'timeout_seconds')) return args;
  const { timeout_seconds: wanted, ...others } = args;
  // 0 asks for a look without a wait.
  return wanted === 0 || Number(wanted)
    ? { ...args, timeout_seconds: Math.min(Number(wanted), seconds) }
    : others;
}

/** How long the service waits for a reply is its own affair, so it is added only as the call is sent. */
export const withWait = (
  tool: Tool,
  args: Record<string, unknown>,
  seconds: number,
): Record<string, unknown> =>
  takesArgument(tool, 'timeout_seconds') ? { timeout_seconds: seconds, ...args } : args;
