interface FailoverOptions {
  /** Whether the next coordinator may do better after this error. */
  tryNext: (error: unknown) => boolean;
  signal?: AbortSignal;
}

/** Coordinators that share a database. Work goes to one until it fails, and then to the next. */
export class Failover<Coordinator> {
  /** The one that last worked; at first, the first of the list. */
  current: Coordinator;

  /** @param all At least one. */
  constructor(readonly all: readonly Coordinator[]) {
    this.current = all[0]!;
  }

  /** Tries each coordinator at most once, and throws the last error if none works. */
  async run<T>(
    work: (coordinator: Coordinator) => Promise<T>,
    { tryNext, signal }: FailoverOptions,
  ): Promise<T> {
    const first = this.all.indexOf(this.current);
    let failure: unknown;
    for (const coordinator of [...this.all.slice(first), ...this.all.slice(0, first)]) {
      try {
        const result = await work(coordinator);
        // A slow reply from the earlier coordinator must not undo a switch that was made meanwhile.
        if (failure) this.current = coordinator;
        return result;
      } catch (error) {
        if (signal?.aborted || !tryNext(error)) throw error;
        failure = error;
      }
    }
    throw failure;
  }
}
