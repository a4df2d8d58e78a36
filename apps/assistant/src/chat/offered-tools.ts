import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import type { Principal } from '@quarterdeck/auth';
import type { Deadline } from '@quarterdeck/base';
import type { ToolServer } from '../servers/tool-server.js';

/** A tool, and the server that has it. */
export interface OfferedTool {
  server: ToolServer;
  tool: Tool;
}

/** A tool's wait ends this long before the turn does, to leave time for its reply and the model's answer. */
const RESERVE_SECONDS = 10;

export const takesArgument = ({ inputSchema }: Tool, argument: string): boolean =>
  Object.hasOwn(inputSchema.properties ?? {}, argument);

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

/** Adds what the model cannot be relied on for: the person's zone, and a wait that ends before the turn does. */
export function completeArguments(
  tool: Tool,
  given: Record<string, unknown>,
  turn: { timeZone: string; deadline: Deadline },
): Record<string, unknown> {
  const seconds = Math.max(1, Math.floor(turn.deadline.leftMs / 1000) - RESERVE_SECONDS);
  // 0 asks for a look without a wait.
  const wanted = given.timeout_seconds === 0 ? 0 : Number(given.timeout_seconds) || seconds;
  return {
    ...given,
    ...(takesArgument(tool, 'time_zone') && { time_zone: given.time_zone || turn.timeZone }),
    ...(takesArgument(tool, 'timeout_seconds') && {
      timeout_seconds: Math.min(wanted, seconds, 600),
    }),
  };
}
