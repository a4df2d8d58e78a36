import { failureOf, type ToolReply, warningIn } from '../model/reply.js';
import { type Attempt, platform } from '../platform.js';
import type { Answer } from './polling.js';

/** A failed call is thrown, with the next step as its hint. */
export async function callTool<Data>(server: string, tool: string, args: object): Promise<ToolReply<Data>> {
  const reply = await platform().call<Data>(server, tool, args);
  if (reply.status === 'error') throw failureOf(reply, server);
  return reply;
}

/** The same for one read of a `usePolling`. */
export async function readTool<Data>(
  attempt: Attempt,
  server: string,
  tool: string,
  args: object,
): Promise<Answer<Data>> {
  const { reply, ...times } = await platform().read<Data>(server, tool, args, attempt);
  if (reply.status === 'error') throw failureOf(reply, server);
  return { data: reply.data, warning: warningIn(reply), ...times };
}
