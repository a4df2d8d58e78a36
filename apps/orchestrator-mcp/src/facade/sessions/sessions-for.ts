import { isAppError, sleep } from '@quarterdeck/base';
import type { ToolContext } from '@quarterdeck/mcp-core';
import type { Services } from '../services.js';
import { OwnSessions } from './own-sessions.js';
import type { Sessions } from './sessions.js';
import { UpstreamSessions } from './upstream-sessions.js';

const RECONNECT_MS = 500;

export async function sessionsFor(context: ToolContext<Services>): Promise<Sessions> {
  const coordinator = await context.services.coordinatorFor(context);
  return (await coordinator.isOurs(context.signal))
    ? new OwnSessions(coordinator)
    : new UpstreamSessions(coordinator);
}

/** Keeps a wait going until the call's deadline while the coordinator restarts, perhaps at another address. */
export async function throughOutages<T>(
  first: Sessions,
  context: ToolContext<Services>,
  wait: (sessions: Sessions) => Promise<T>,
): Promise<T> {
  for (let attempt = 0; ; attempt++) {
    try {
      return await wait(attempt === 0 ? first : await sessionsFor(context));
    } catch (error) {
      if (!isAppError(error, 'unavailable') || context.deadline.leftMs <= RECONNECT_MS) throw error;
      context.progress({ message: 'The coordinator is unavailable. Waiting for it to come back.' });
      await sleep(RECONNECT_MS, context.signal);
    }
  }
}
