import {
  commandLineOf,
  openFilesOf,
  type Redactor,
  sharesMountsWith,
  startTimeOf,
  statusOf,
} from '@quarterdeck/base';
import type { ProcessInfo, SupervisordClient } from '@quarterdeck/supervisord-client';
import { Probes } from '../probes/probes.js';
import { findOwnLog } from './own-log.js';

/** The daemon counts whole seconds, and so does the kernel's boot time. */
const CLOCK_SLACK_SECONDS = 3;

/** One supervisord, and what is known of where it runs. */
export class Daemon {
  private proof: { pid: number; startTicks: number; ownLog?: string } | undefined;

  constructor(
    /** Its name in SUPERVISORD_HOSTS. */
    readonly host: string | undefined,
    readonly supervisor: SupervisordClient,
    /** The setting or file that gave its address. */
    readonly addressSource: string,
    readonly isApiOnly: boolean,
    /** The server's, for masking this daemon's output. */
    readonly redactor: Redactor,
    readonly probes = new Probes(supervisor),
  ) {}

  /**
   * The daemon's pid, if it provably runs here. An address proves nothing, as a port can be forwarded and a
   * socket mounted. So a process here must have the pid, parent and start time that the daemon reports or,
   * when all its programs are down, the process with its pid must hold its log open.
   */
  async localPid(signal: AbortSignal): Promise<number | undefined> {
    if (this.isApiOnly) return undefined;
    if (this.proof && statusOf(this.proof.pid)?.startTicks === this.proof.startTicks) return this.proof.pid;
    const pid = Number(await this.supervisor.call(['getPID'], signal));
    const own = statusOf(pid);
    if (!own || !commandLineOf(pid).includes('supervisor')) return undefined;
    const isOurChild = (process: ProcessInfo): boolean => {
      const status = process.pid ? statusOf(process.pid) : undefined;
      return (
        status?.parent === pid && Math.abs(startTimeOf(status) - process.times.start) <= CLOCK_SLACK_SECONDS
      );
    };
    const processes = await this.supervisor.listProcesses(signal);
    const isProven =
      processes.some(isOurChild) ||
      (await findOwnLog(this.supervisor, pid, processes, signal))?.isEmpty === false;
    if (!isProven) return undefined;
    this.proof = { pid, startTicks: own.startTicks };
    return pid;
  }

  /** Whether its paths mean the same files to us, which in a container they do not. */
  async sharesFiles(signal: AbortSignal): Promise<boolean> {
    const pid = await this.localPid(signal);
    return pid !== undefined && sharesMountsWith(pid);
  }

  /** The path of its own log, if we share its files and it keeps one. */
  async ownLogFile(signal: AbortSignal): Promise<string | undefined> {
    if (!(await this.sharesFiles(signal))) return undefined;
    const [proof, supervisor] = [this.proof!, this.supervisor];
    // A reload keeps the pid, and may move the log.
    if (proof.ownLog && openFilesOf(proof.pid).includes(proof.ownLog)) return proof.ownLog;
    const found = await findOwnLog(supervisor, proof.pid, await supervisor.listProcesses(signal), signal);
    return (proof.ownLog = found?.file);
  }
}
