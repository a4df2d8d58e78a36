import type { ToolReply } from './model/reply.js';

/** One try at a read. */
export interface Attempt {
  signal?: AbortSignal;
  /** The person pressed "Try again", so no cache may answer. */
  isFresh?: boolean;
}

/** A reading tool's reply, which may have come from a cache. */
export interface TimedReply<Data> {
  reply: ToolReply<Data>;
  /** When the server gave it, by this browser's clock. */
  readAt: number;
  /** The pause before it is worth reading again. */
  refreshInMs: number;
}

/**
 * All that the boards need of their surroundings. The page has an HTTP API, local storage and an address bar.
 * A view in an MCP client has only the client's bridge. A tool's failure is a reply; only a call that got none rejects.
 */
export interface Platform {
  call<Data>(server: string, tool: string, args: object, signal?: AbortSignal): Promise<ToolReply<Data>>;
  /** Calls a reading tool that is polled. */
  read<Data>(server: string, tool: string, args: object, attempt: Attempt): Promise<TimedReply<Data>>;
  /** Holds unsent text. */
  storage: Pick<Storage, 'getItem' | 'setItem' | 'removeItem'>;
  /** What is open, as made by `hrefOf`. */
  address: {
    get: () => string;
    /** With `replace`, no step is added to the history. */
    set: (href: string, options?: { replace?: boolean }) => void;
    subscribe: (listener: () => void) => () => void;
  };
}

let current: Platform | undefined;

/** An app calls this once, before it renders a board. */
export function setPlatform(given: Platform): void {
  current = given;
}

export function platform(): Platform {
  if (!current) throw new Error('setPlatform must be called before a board is rendered.');
  return current;
}
