import path from 'node:path';
import { Deadline, linkedController, waitAtMost, withinTime } from '@quarterdeck/base';
import pLimit from 'p-limit';
import * as z from 'zod';
import type { Daemon } from '../hosts/daemon.js';
import type { Services } from '../services.js';
import { Copies, type Copy } from './copies.js';
import { pathsOf, stampOf } from './files.js';
import { folderFor, readRecord, writeRecord } from './home-files.js';
import { keepCopy } from './keep-copy.js';
import { mayBeLocal, runOf } from './main-file.js';

/** A reply waits for a look that began with its call, so that the caller's next edit cannot overtake it. */
const MAX_WAIT_MS = 2500;
/** The pause after a look is this many times as long as the look, while files are not good yet or not found. */
const PAUSE_FACTORS = { notGood: 10, notFound: 100 };
const MAX_PAUSE_MS = 2000;

/** The last look, on disk so that the next command need not ask the daemon either. */
const Seen = z.object({
  main: z.string(),
  patterns: z.array(z.string()),
  pid: z.int(),
  run: z.string(),
  stamp: z.string(),
  copiesStamp: z.string(),
  isKept: z.boolean(),
});

interface Watch {
  inTurn: ReturnType<typeof pLimit>;
  seen: z.output<typeof Seen> | undefined;
  pause: Deadline;
  current?: { done: Promise<void>; patience: Deadline };
}

const seenFile = ({ supervisor }: Daemon, { home }: Services): string =>
  path.join(folderFor(home, supervisor.address), 'seen.json');

/** Looks out for config files to copy, beside whatever is called. It has no timer. */
export class ConfigWatcher {
  private readonly watches = new Map<Daemon, Watch>();
  private readonly closed = linkedController().controller;

  /** Looks at each daemon here whose files may be new. It never fails, and waits for no slow daemon. */
  async glance(services: Services, signal?: AbortSignal): Promise<void> {
    const looks = services.hosts.all.map(async (daemon) => {
      if (daemon.isApiOnly || services.configQueue.isBusy(daemon)) return;
      const watch = this.watchOf(daemon, services);
      if (!watch.current && !isDue(watch, services)) return;
      watch.current ??= {
        patience: Deadline.in(MAX_WAIT_MS),
        done: this.lookIfLocal(daemon, services, watch).finally(() => (watch.current = undefined)),
      };
      const { done, patience } = watch.current;
      await withinTime({ ms: patience.leftMs, signal }, () => done);
    });
    await Promise.allSettled(looks);
  }

  /** Looks now, after any look that is under way. */
  look(daemon: Daemon, services: Services, verified?: string[]): Promise<void> {
    const watch = this.watchOf(daemon, services);
    return watch.inTurn(async () => {
      watch.seen = undefined;
      const sighting = await keepCopy(daemon, services, this.closed.signal, verified);
      if (!sighting) return;
      const copiesStamp = stampOf([new Copies(services.home, sighting.main).folder]);
      watch.seen = { ...sighting, run: runOf(sighting.pid), copiesStamp };
      if (sighting.isKept) writeRecord(seenFile(daemon, services), watch.seen);
    });
  }

  /** Needs no daemon. */
  lastCopyOf(daemon: Daemon, services: Services): Copy | undefined {
    const seen = readRecord(seenFile(daemon, services), Seen);
    return seen && new Copies(services.home, seen.main).last();
  }

  /** A command's process is short-lived, so a look under way gets a moment to finish. */
  async close(): Promise<void> {
    await waitAtMost(
      Promise.all([...this.watches.values()].flatMap(({ current }) => current?.done ?? [])),
      MAX_WAIT_MS,
    );
    this.closed.abort();
  }

  private async lookIfLocal(daemon: Daemon, services: Services, watch: Watch): Promise<void> {
    const startedAt = performance.now();
    try {
      watch.seen = undefined;
      if (mayBeLocal(daemon.supervisor.address)) await this.look(daemon, services);
    } catch {
      // A read must not fail for this. A change looks for itself, and reports what stands in the way.
    }
    const factor = watch.seen ? PAUSE_FACTORS.notGood : PAUSE_FACTORS.notFound;
    watch.pause = Deadline.in(Math.min(factor * (performance.now() - startedAt), MAX_PAUSE_MS));
  }

  private watchOf(daemon: Daemon, services: Services): Watch {
    const watch = this.watches.get(daemon) ?? {
      inTurn: pLimit(1),
      seen: readRecord(seenFile(daemon, services), Seen),
      pause: Deadline.in(0),
    };
    this.watches.set(daemon, watch);
    return watch;
  }
}

function isDue({ seen, pause }: Watch, { home }: Services): boolean {
  if (!seen) return pause.hasPassed;
  const isSame =
    seen.run === runOf(seen.pid) &&
    seen.stamp === stampOf(pathsOf(seen)) &&
    seen.copiesStamp === stampOf([new Copies(home, seen.main).folder]);
  return !isSame || (!seen.isKept && pause.hasPassed);
}
