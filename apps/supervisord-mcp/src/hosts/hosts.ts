import {
  AppError,
  isAppError,
  linkedController,
  sleep,
  unknownName,
  untilAborted,
  withTimeLimit,
} from '@quarterdeck/base';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import type { Daemon } from './daemon.js';
import { resolveName } from './names.js';

interface HostReplies<T> {
  /** At least one. */
  replies: { daemon: Daemon; value: T }[];
  /** A sentence for each host that could not be read. */
  warnings: string[];
}

type Read<T> = (daemon: Daemon, signal: AbortSignal) => Promise<T>;

/** Work may take long on a live host. So a slow host is pinged, and left out only if the ping is slow too. */
const PING_AFTER_MS = 800;
/** @limit How long one of several hosts may leave a ping unanswered. It is then left out, with a warning. */
const PING_LIMIT_MS = 1900;

/** The daemons that this server controls. None of them is ever "the current one". */
export class Hosts {
  constructor(readonly all: Daemon[]) {}

  /** The daemon that a change or a cursor is for. */
  one(host?: string): Daemon {
    const [first, ...others] = this.chosen(host);
    if (others.length === 0) return first!;
    throw new AppError('ambiguous', 'There are several hosts, and this call must name one.', {
      hint: `Pass host: ${namesOf(this.all)}.`,
    });
  }

  /** Reads from the named host, else from all at once. A host without the process in question is left out. */
  async read<T>(host: string | undefined, signal: AbortSignal, work: Read<T>): Promise<HostReplies<T>> {
    const daemons = this.chosen(host);
    if (daemons.length === 1) {
      return { replies: [{ daemon: daemons[0]!, value: await work(daemons[0]!, signal) }], warnings: [] };
    }
    const results = await Promise.allSettled(daemons.map((daemon) => whileAlive(daemon, signal, work)));
    signal.throwIfAborted();
    const found: HostReplies<T> = { replies: [], warnings: [] };
    const errors: AppError[] = [];
    for (const [index, result] of results.entries()) {
      const daemon = daemons[index]!;
      if (result.status === 'fulfilled') found.replies.push({ daemon, value: result.value });
      else if (!isAppError(result.reason)) throw result.reason;
      else {
        const { code, message } = result.reason;
        if (code === 'invalid_input') throw result.reason;
        errors.push(result.reason);
        if (code !== 'not_found') found.warnings.push(`Host ${daemon.host} is left out: ${message}`);
      }
    }
    if (found.replies.length > 0) return found;
    // What the others lack may be on the host that could not be read.
    const { code, hint } = errors.find((error) => error.code !== 'not_found') ?? errors[0]!;
    const missing = errors.find((error) => error.code === 'not_found');
    const elsewhere = missing && found.warnings.length > 0 ? ['On the other hosts:'] : [];
    const sentences = missing
      ? [...found.warnings, ...elsewhere, missing.message]
      : ['No host answered.', ...found.warnings];
    throw new AppError(code, sentences.join(' '), { hint });
  }

  /** The same where it is no failure if none answers. */
  async readAnswering<T>(
    host: string | undefined,
    signal: AbortSignal,
    work: Read<T>,
  ): Promise<HostReplies<T>['replies']> {
    try {
      return (await this.read(host, signal, work)).replies;
    } catch (error) {
      if (!isAppError(error)) throw error;
      return [];
    }
  }

  /** The processes that a name means, on the one host that has it. */
  async findProcesses(
    name: string,
    host: string | undefined,
    signal: AbortSignal,
  ): Promise<{ daemon: Daemon; processes: ProcessInfo[]; warnings: string[] }> {
    const { replies, warnings } = await this.read(host, signal, ({ supervisor }, hostSignal) =>
      resolveName(supervisor, name, hostSignal),
    );
    if (replies.length === 1) return { daemon: replies[0]!.daemon, processes: replies[0]!.value, warnings };
    throw new AppError('ambiguous', `Several hosts have "${name}".`, {
      hint: `Pass host: ${namesOf(replies.map(({ daemon }) => daemon))}.`,
    });
  }

  async close(): Promise<void> {
    await Promise.all(this.all.map(({ supervisor }) => supervisor.close()));
  }

  private chosen(host: string | undefined): Daemon[] {
    if (!host) return this.all;
    const daemon = this.all.find((candidate) => candidate.host?.toLowerCase() === host.toLowerCase());
    if (daemon) return [daemon];
    const known = this.all.flatMap((candidate) => candidate.host ?? []);
    throw unknownName(
      'host',
      host,
      known,
      known.length > 0
        ? `SUPERVISORD_HOSTS has ${namesOf(this.all)}.`
        : 'Leave out host, or set SUPERVISORD_HOSTS.',
    );
  }
}

function namesOf(daemons: Daemon[]): string {
  return daemons.map(({ host }) => host).join(', ');
}

/** Runs the work, and aborts it if the daemon turns out not to answer. */
async function whileAlive<T>(daemon: Daemon, signal: AbortSignal, work: Read<T>): Promise<T> {
  const { controller, release } = linkedController(signal);
  pingLater(daemon, controller.signal).catch((error: unknown) => controller.abort(error));
  try {
    return await work(daemon, controller.signal);
  } catch (error) {
    throw controller.signal.aborted ? controller.signal.reason : error;
  } finally {
    controller.abort();
    release();
  }
}

async function pingLater({ supervisor }: Daemon, signal: AbortSignal): Promise<void> {
  const onTimeout = (): AppError =>
    new AppError('unavailable', `supervisord at ${supervisor.address} does not answer.`, {
      hint: 'Start supervisord there, or correct SUPERVISORD_HOSTS.',
    });
  await sleep(PING_AFTER_MS, signal);
  await withTimeLimit<unknown>({ ms: PING_LIMIT_MS, signal, onTimeout }, (limited) =>
    // After a failed ping the work has the rest of the time to fail with its own, more exact error.
    supervisor.call(['getPID'], limited).catch(() => untilAborted(limited)),
  );
}
