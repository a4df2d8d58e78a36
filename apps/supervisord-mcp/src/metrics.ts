import type { GaugeReading } from '@quarterdeck/mcp-core';
import { countRestarts, type Facts, gatherFactsWithProbes } from './diagnosis/facts.js';
import type { Daemon } from './hosts/daemon.js';
import { STATES } from './schemas.js';
import type { Services } from './services.js';

interface Scrape {
  hosts: { labels: Record<string, string>; isUp: boolean }[];
  processes: { labels: Record<string, string>; facts: Facts }[];
}

export const GAUGES: { name: string; help: string; samples: (scrape: Scrape) => GaugeReading['samples'] }[] =
  [
    {
      name: 'supervisord_up',
      help: 'Whether the daemon answers.',
      samples: ({ hosts }) => hosts.map(({ labels, isUp }) => ({ labels, value: Number(isUp) })),
    },
    {
      name: 'supervisord_process_state',
      help: 'One for the state that the process is in, zero for the others.',
      samples: ({ processes }) =>
        processes.flatMap(({ facts, labels }) =>
          STATES.map((state) => ({
            labels: { ...labels, state },
            value: Number(state === facts.process.state),
          })),
        ),
    },
    {
      name: 'supervisord_process_restarts',
      help: 'Automatic restarts in the last ten minutes, and retries of a start that is failing.',
      samples: ({ processes }) =>
        processes.flatMap(({ facts, labels }) => {
          const value = countRestarts(facts);
          return value === null ? [] : { labels, value };
        }),
    },
    {
      name: 'supervisord_process_probe_success',
      help: 'Whether the process is RUNNING and passes its probe. Absent without a probe.',
      samples: ({ processes }) =>
        processes.flatMap(({ facts: { process, probe, hasProbe }, labels }) =>
          hasProbe ? { labels, value: Number(process.state === 'RUNNING' && !probe?.failure) } : [],
        ),
    },
  ];

/** A host that does not answer has `supervisord_up` 0 and nothing else, as its last states would be stale. */
export async function gauges({ hosts }: Services, signal: AbortSignal): Promise<GaugeReading[]> {
  const replies = await hosts.readAnswering(undefined, signal, factsOn);
  const labelsOf = ({ host }: Daemon): Record<string, string> => (host ? { host } : {});
  const scrape: Scrape = {
    hosts: hosts.all.map((daemon) => ({
      labels: labelsOf(daemon),
      isUp: replies.some((reply) => reply.daemon === daemon),
    })),
    processes: replies.flatMap(({ daemon, value }) =>
      value.map((facts) => ({
        facts,
        labels: { ...labelsOf(daemon), name: facts.process.name, group: facts.process.group },
      })),
    ),
  };
  return GAUGES.map((gauge) => ({ ...gauge, samples: gauge.samples(scrape) })).filter(
    ({ samples }) => samples.length > 0,
  );
}

async function factsOn(daemon: Daemon, signal: AbortSignal): Promise<Facts[]> {
  const all = await daemon.supervisor.listProcesses(signal);
  return gatherFactsWithProbes(daemon, all, all, signal);
}
