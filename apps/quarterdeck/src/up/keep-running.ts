import { Deadline, pollUntil, sleep } from '@quarterdeck/base';
import { isTaken } from './ports.js';
import type { StartedServer } from './serve.js';

export interface Problem {
  message: string;
  hint: string;
}

/** @limit Restarts in a row of a server under `up`, after a wait that doubles from half a second. Then it stays down. */
const MAX_RESTARTS = 4;
/** @limit How long a server under `up` must run before its restarts are counted afresh. */
const STABLE_MS = 30_000;

const PACE = {
  /** The waits before the restarts of a server that keeps ending. After the last it is given up on. */
  delaysMs: Array.from({ length: MAX_RESTARTS }, (_, restart) => 500 * 2 ** restart),
  stableMs: STABLE_MS,
  /** How often a port that is taken is looked at. */
  portIntervalMs: 1000,
};

interface Watcher {
  signal: AbortSignal;
  onDown(server: StartedServer, problem: Problem): void;
  onUp(server: StartedServer): void;
}

/** Restarts a server whenever it ends, and starts one whose port comes free. Resolves on giving up; rejects on abort. */
export async function keepRunning(first: StartedServer, watcher: Watcher, pace = PACE): Promise<void> {
  const { signal } = watcher;
  // The report has said why it did not start, and that cause will not go away.
  if (!first.child && !first.takenAddress) return;
  let failures = 0;
  for (let server = first; ;) {
    const { row, child, takenAddress, startAgain } = server;
    if (takenAddress) {
      if (server !== first) watcher.onDown(server, row.error!);
      await sleep(pace.portIntervalMs, signal);
      const options = { deadline: Deadline.NEVER, signal, intervalMs: pace.portIntervalMs };
      await pollUntil(
        () => isTaken(takenAddress),
        (taken) => !taken,
        options,
      );
    } else {
      const stable = Deadline.in(pace.stableMs);
      const message = child ? await child.causeOfEnd() : row.message;
      signal.throwIfAborted();
      if (stable.hasPassed) failures = 0;
      const delayMs = pace.delaysMs[failures++];
      if (!startAgain) return watcher.onDown(server, row.error!);
      if (delayMs === undefined) {
        const hint = `It has failed ${failures} times in a row, and stays down. Try \`${row.name} doctor\`, then run \`quarterdeck up\` again.`;
        return watcher.onDown(server, { message, hint });
      }
      watcher.onDown(server, { message, hint: `\`quarterdeck up\` restarts it after ${delayMs / 1000} s.` });
      await sleep(delayMs, signal);
    }
    server = await startAgain!();
    signal.throwIfAborted();
    if (server.child) watcher.onUp(server);
  }
}
