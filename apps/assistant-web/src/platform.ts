import type { SharedRead } from '@quarterdeck/assistant-wire';
import type { Attempt, Platform, TimedReply } from '@quarterdeck/boards';
import { ApiError, type ToolReply } from '@quarterdeck/boards/model';
import { ask, request } from './api.js';

const REPLACED = 'quarterdeck:address-replaced';

/** The service shares each such read between tabs. */
async function read<Data>(
  server: string,
  tool: string,
  args: object,
  attempt: Attempt,
): Promise<TimedReply<Data>> {
  let reply: ToolReply<Data> & SharedRead;
  do reply = await ask(attempt, `/api/reads/${server}/${tool}`, args);
  while (reply.is_on_pace);
  const refreshInMs = reply.refresh_in_ms;
  // Somebody else's todo server may not mark its reading tools, and then its answers are not shared.
  if (tool.endsWith('_todos') && reply.error?.code === 'invalid_input')
    return {
      reply: await ask(attempt, `/api/tools/${server}/${tool}`, args),
      readAt: Date.now(),
      refreshInMs,
    };
  if (reply.is_pending)
    throw new ApiError(`${server} has not answered yet.`, undefined, reply.error?.hint, 'pending');
  return { reply, readAt: Date.now() - reply.age_ms, refreshInMs };
}

export const pagePlatform: Platform = {
  call: (server, tool, body, signal) => request(`/api/tools/${server}/${tool}`, { body, signal }),
  read,
  storage: localStorage,
  address: {
    get: () => location.hash,
    set(href, { replace = false } = {}) {
      if (!replace) return location.assign(href);
      history.replaceState(null, '', href);
      dispatchEvent(new Event(REPLACED));
    },
    subscribe(listener) {
      const events = ['hashchange', REPLACED];
      events.forEach((name) => addEventListener(name, listener));
      return () => events.forEach((name) => removeEventListener(name, listener));
    },
  },
};
