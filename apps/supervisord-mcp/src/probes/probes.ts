import { AppError, unknownName } from '@quarterdeck/base';
import type { Network } from '@quarterdeck/http';
import type { ProcessInfo, SupervisordClient } from '@quarterdeck/supervisord-client';
import { canMean, type Named } from '../hosts/names.js';
import { check } from './check.js';

export interface Probe {
  /** In lower case. Without one it applies on every host. */
  host?: string;
  name: string;
  url: URL;
}

export interface ProbeResult {
  /** Without the credentials or the query, which may hold a token. */
  address: string;
  /** Absent if it passed. */
  failure?: string;
}

/** The entries of SUPERVISORD_PROBES. `hosts` are the names in SUPERVISORD_HOSTS. */
export function parseProbes(entries: string[], hosts: string[]): Probe[] {
  const seen = new Set<string>();
  return entries.map((entry, index) => {
    const [, given, name = '', address = ''] = /^(?:([^\s=/]+)\/)?([^\s=/]+)\s*=\s*(\S+)$/.exec(entry) ?? [];
    const host = given?.toLowerCase();
    const isAddress = /^(https?:\/\/[^/]|tcp:\/\/[^/@]+:\d+\/?$)/i.test(address) && URL.canParse(address);
    if (!isAddress || seen.has(`${host}/${name}`)) {
      // The entry is not quoted, as it may hold a password.
      const problem = isAddress ? `repeats the name ${name}` : 'is not name=http://… or name=tcp://host:port';
      throw new AppError('not_configured', `Entry ${index + 1} of SUPERVISORD_PROBES ${problem}.`, {
        hint: 'Write api=http://127.0.0.1:8000/health,redis=tcp://127.0.0.1:6379, and a comma in an address as %2C.',
      });
    }
    if (host && hosts.length > 0 && !hosts.some((known) => known.toLowerCase() === host)) {
      const { message, hint } = unknownName('host', given!, hosts, 'Name one of SUPERVISORD_HOSTS.');
      throw new AppError('not_configured', `Entry ${index + 1} of SUPERVISORD_PROBES: ${message}`, { hint });
    }
    seen.add(`${host}/${name}`);
    return { host, name, url: new URL(address) };
  });
}

export function addressOf({ url }: Probe): string {
  return `${url.protocol}//${url.host}${url.pathname.replace(/^\/$/, '')}`;
}

/** @example "fails its probe (http://127.0.0.1:8000/health: HTTP 503)" */
export function describeProbe({ address, failure }: ProbeResult): string {
  return failure ? `fails its probe (${address}: ${failure})` : `passes its probe (${address})`;
}

/** The probes of one daemon's processes. No argument of a tool ever becomes an address. */
export class Probes {
  readonly all: Probe[];

  constructor(
    private readonly supervisor: Pick<SupervisordClient, 'listProcesses'>,
    probes: Probe[] = [],
    host?: string,
    private readonly network: Network = {},
  ) {
    this.all = probes
      .filter((probe) => !probe.host || probe.host === host?.toLowerCase())
      .sort((a, b) => Number(!a.host) - Number(!b.host));
  }

  /**
   * The probe of each that has one, by name. Its own name outranks its group's, that a glob, and then one host outranks all.
   * A short name counts only where no other process has it.
   */
  async assign(processes: Named[], signal: AbortSignal): Promise<Map<string, Probe>> {
    const isShort = ({ name }: Probe, process: Named): boolean =>
      name === process.shortName && name !== process.name;
    const needsAll = this.all.some((probe) => processes.some((process) => isShort(probe, process)));
    const all = needsAll ? await this.supervisor.listProcesses(signal) : [];
    const isShared = (name: string): boolean => all.filter(({ shortName }) => shortName === name).length > 1;
    return new Map(
      processes.flatMap((process) => {
        const probe =
          this.all.find(({ name }) => name === process.name) ??
          this.all.find((each) => isShort(each, process) && !isShared(each.name)) ??
          this.all.find(({ name }) => name === process.group) ??
          this.all.find((each) => canMean(each.name, process) && !isShort(each, process));
        return probe ? [[process.name, probe] as const] : [];
      }),
    );
  }

  /** By name, for those that are RUNNING and have a probe. All run at once, and a shared one only once. */
  async run(processes: ProcessInfo[], signal: AbortSignal): Promise<Map<string, ProbeResult>> {
    const checks = new Map<Probe, Promise<string | undefined>>();
    const assigned = await this.assign(
      processes.filter(({ state }) => state === 'RUNNING'),
      signal,
    );
    const results = [...assigned].map(([name, probe]) => {
      if (!checks.has(probe)) checks.set(probe, check(probe.url, this.network, signal));
      return checks.get(probe)!.then((failure) => [name, { address: addressOf(probe), failure }] as const);
    });
    return new Map(await Promise.all(results));
  }
}
