import { type Check, listSome } from '@quarterdeck/base';
import type { Hosts } from '../hosts/hosts.js';
import { describeProbe } from './probes.js';

/** A check for each probe. A misspelt name would otherwise leave its process unprobed without a word. */
export async function checkProbes(hosts: Hosts, signal: AbortSignal): Promise<Check[]> {
  const probes = [...new Set(hosts.all.flatMap((daemon) => daemon.probes.all))];
  if (probes.length === 0) return [];
  const replies = await hosts.readAnswering(undefined, signal, async (daemon, hostSignal) => {
    const processes = await daemon.supervisor.listProcesses(hostSignal);
    const assigned = await daemon.probes.assign(processes, hostSignal);
    const results = await daemon.probes.run(processes, hostSignal);
    return processes.map((process) => ({
      host: daemon.host,
      probe: assigned.get(process.name),
      result: results.get(process.name),
    }));
  });
  return probes.map((probe): Check => {
    const name = `probe ${probe.host ? `${probe.host}/` : ''}${probe.name}`;
    const warning = (detail: string, repair: string): Check => ({ name, status: 'warning', detail, repair });
    const uses = replies.flatMap(({ value }) => value).filter((use) => use.probe === probe);
    const places = [...new Set(uses.map(({ host }) => host ?? ''))];
    const result = uses.find((use) => use.result)?.result;
    if (uses.length === 0)
      return warning('applies to no process', 'Give its full name in SUPERVISORD_PROBES.');
    if (places.length > 1)
      return warning(
        `one address stands for ${listSome(places, 5)}`,
        `Give each host its own, as ${places[0]}/${probe.name}=….`,
      );
    if (!result) return { name, status: 'ok', detail: 'not tried, as the process is not RUNNING' };
    return result.failure
      ? warning(describeProbe(result), `See why with \`supervisord-mcp diagnose-process ${probe.name}\`.`)
      : { name, status: 'ok', detail: describeProbe(result) };
  });
}
