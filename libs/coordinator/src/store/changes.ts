/** What a transaction tells every coordinator once it has committed. It only ever prompts a new look. */
export type Change =
  /** A run may be claimable. Its demands, if given, spare a runner the search. */
  | { kind: 'work'; demands?: string }
  /** A runner has been told to stop something, to do a job or to leave. */
  | { kind: 'command'; runnerId: string }
  | { kind: 'run_ended'; runId: string; sessionId: string; runnerId: string | null; abandoned: boolean }
  | { kind: 'session_created' | 'session_updated'; sessionId: string }
  | { kind: 'session_deleted'; sessionId: string; runs: number }
  | { kind: 'event'; sessionId: string; key: string }
  /** The session has new events with ids in this range. */
  | { kind: 'events'; sessionId: string; firstId: number; lastId: number }
  /** A request has opened or closed. */
  | { kind: 'request'; requestId: string }
  | { kind: 'job_ended'; jobId: string }
  /** Anything may have changed. */
  | { kind: 'unknown' };

export interface Watch {
  /** The changes since the last call; none once the time is up or the watch has ended. */
  next(): Promise<Change[]>;
  end(): void;
}

export interface WatchOptions {
  timeoutMs?: number;
  signal: AbortSignal;
}

const MAX_BACKLOG = 10_000;

/** Hands changes to the requests that wait in this process. */
export class ChangeFeed {
  private readonly watchers = new Set<{ offer(change: Change): void; end(): void }>();
  private isClosed = false;

  publish(changes: readonly Change[]): void {
    for (const watcher of this.watchers) for (const change of changes) watcher.offer(change);
  }

  /** Open the watch before reading the state, and nothing falls between the two. */
  watch(isWanted: (change: Change) => boolean, { timeoutMs, signal }: WatchOptions): Watch {
    let backlog: Change[] = [];
    let wake: (() => void) | undefined;
    let hasEnded = false;
    const end = (): void => {
      hasEnded = true;
      backlog = [];
      this.watchers.delete(watcher);
      clearTimeout(timer);
      signal.removeEventListener('abort', end);
      wake?.();
    };
    const watcher = {
      end,
      offer(change: Change): void {
        if (change.kind !== 'unknown' && !isWanted(change)) return;
        // A reader that cannot keep up is dropped rather than buffered without end.
        if (backlog.push(change) > MAX_BACKLOG) end();
        wake?.();
      },
    };
    const timer = timeoutMs === undefined ? undefined : setTimeout(end, timeoutMs);
    this.watchers.add(watcher);
    signal.addEventListener('abort', end);
    if (this.isClosed || signal.aborted) end();
    return {
      end,
      async next() {
        if (backlog.length === 0 && !hasEnded) await new Promise<void>((resolve) => (wake = resolve));
        return backlog.splice(0);
      },
    };
  }

  /** Reads, and again after each wanted change, until it is done or the time is up. Gives the last reading. */
  async readUntil<T>(
    read: () => Promise<T>,
    isDone: (value: T) => boolean,
    { wakeOn, ...options }: WatchOptions & { wakeOn: (change: Change) => boolean },
  ): Promise<T> {
    if (options.timeoutMs === 0) return read();
    const watch = this.watch(wakeOn, options);
    try {
      for (;;) {
        const value = await read();
        if (isDone(value)) return value;
        if ((await watch.next()).length === 0) return options.signal.aborted ? value : await read();
      }
    } finally {
      watch.end();
    }
  }

  close(): void {
    this.isClosed = true;
    for (const watcher of this.watchers) watcher.end();
  }
}
