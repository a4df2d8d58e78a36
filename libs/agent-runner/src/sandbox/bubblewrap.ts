import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { clip, findProgram, isRecord, messageOf, packageInfo } from '@quarterdeck/base';
import type { Command } from '../agents/command-line.js';
import type { Machine } from './machine.js';
import { type Mount, mountArguments, systemMounts } from './mounts.js';
import { noSandbox } from './unavailable.js';

const ENV = '/usr/bin/env';
const ISOLATION = ['--unshare-all', '--unshare-user', '--cap-drop', 'ALL', '--die-with-parent'];
/** The kernel lets no root without capabilities make a further user namespace. Its files stay root's. */
const NOT_AS_ROOT = process.getuid?.() === 0 ? ['--uid', '65534', '--gid', '65534'] : [];
const PROBE_MS = 20_000;

function repairFor(said: string): string {
  if (/-signal/.test(said)) return 'Install GNU coreutils 8.31 or later, whose `env` can set signals.';
  if (/RTM_NEWADDR|uid map/.test(said))
    return "AppArmor may be keeping bwrap from user namespaces, as on Ubuntu 24.04. Load the profile bwrap-userns-restrict from the package apparmor-profiles on the runner's machine.";
  return "Allow user namespaces on the runner's machine: `sysctl user.max_user_namespaces` must be above 0, and `kernel.unprivileged_userns_clone`, where it exists, 1. A container must permit them too.";
}

/** A bwrap that has been seen to work. */
export class Bubblewrap {
  private static readonly probes = new WeakMap<Machine, Promise<Bubblewrap>>();

  private constructor(readonly file: string) {}

  /** Rejects with the repair. Only a success is remembered, so that a repair needs no restart. */
  static on(machine: Machine): Promise<Bubblewrap> {
    const probe = this.probes.get(machine) ?? this.probe(machine);
    this.probes.set(machine, probe);
    probe.catch(() => this.probes.delete(machine));
    return probe;
  }

  private static async probe(machine: Machine): Promise<Bubblewrap> {
    if (process.platform !== 'linux')
      throw noSandbox('bubblewrap exists only for Linux', 'Demand a runner on Linux, or remove `sandbox`.');
    const { root, isCheckout } = packageInfo();
    // Set-up links conda-forge's build there, and a client may start us without that folder on PATH.
    const installed = isCheckout ? [path.join(root, '.tools/bin')] : [];
    const file = findProgram('bwrap', [machine.env.PATH ?? '/usr/bin', ...installed].join(path.delimiter));
    if (!file)
      throw noSandbox(
        "bwrap is not on the runner's PATH",
        'Install bubblewrap there, with `apt-get install bubblewrap` or from conda-forge, then try again.',
      );
    const bubblewrap = new Bubblewrap(file);
    const [program, ...args] = bubblewrap.wrap([ENV, '--default-signal=TERM'], systemMounts(machine), '/');
    try {
      await promisify(execFile)(program, args, { env: {}, timeout: PROBE_MS, killSignal: 'SIGKILL' });
      return bubblewrap;
    } catch (error) {
      const stderr = isRecord(error) && typeof error.stderr === 'string' ? error.stderr.trim() : '';
      const said = clip(stderr || messageOf(error), 300).replace(/\.$/, '');
      throw noSandbox(`${file} failed (${said})`, repairFor(said));
    }
  }

  /** The command that runs this one without a network, and with only these files. */
  wrap(command: string[], mounts: Mount[], cwd: string, { isNesting = false } = {}): Command {
    const isolation = [...ISOLATION, ...(isNesting ? NOT_AS_ROOT : [])];
    return [this.file, ...isolation, ...mountArguments(mounts), '--chdir', cwd, '--', ...command];
  }
}

/** bwrap would die of its group's SIGTERM and take the agent along, without the grace. */
export const ignoringTerm = (command: Command): Command => [ENV, '--ignore-signal=TERM', ...command];
