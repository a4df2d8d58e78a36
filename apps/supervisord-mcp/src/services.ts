import type { ServiceContext } from '@quarterdeck/base';
import { networkFrom } from '@quarterdeck/http';
import { parseAddress, SupervisordClient } from '@quarterdeck/supervisord-client';
import { applyChanges } from './config/apply.js';
import { previewReply } from './config/preview-reply.js';
import { addProgram, removeProgram } from './config/programs.js';
import { ConfigQueue } from './config/queue.js';
import { viewConfig } from './config/view.js';
import { ConfigWatcher } from './config/watcher.js';
import { wayBack } from './config/way-back.js';
import { actions } from './control/actions.js';
import { Protection } from './control/protection.js';
import { diagnosisReply } from './diagnosis/reply.js';
import { statusReply } from './diagnosis/status-reply.js';
import { Daemon } from './hosts/daemon.js';
import { Hosts } from './hosts/hosts.js';
import { locateDaemons } from './hosts/locate.js';
import { readReply } from './logs/read-reply.js';
import { searchReply } from './logs/search-reply.js';
import { parseProbes, Probes } from './probes/probes.js';
import { SETTINGS } from './settings.js';
import { timelineReply } from './timeline/reply.js';
import { waitReply } from './waiting/reply.js';

/** The tools get these from the services, so that listing the tools loads none of them. */
const OPERATIONS = {
  actions,
  config: {
    preview: previewReply,
    view: viewConfig,
    apply: applyChanges,
    wayBack,
    addProgram,
    removeProgram,
  },
  diagnosis: { diagnose: diagnosisReply, status: statusReply },
  logs: { read: readReply, search: searchReply },
  timeline: { read: timelineReply },
  waiting: { wait: waitReply },
};
type Operations = typeof OPERATIONS;

export interface Services extends Operations {
  hosts: Hosts;
  /** `guessed` at the default port, `installed` by the system's config file, or `in_use` by a setting or an answer. */
  daemonIs: 'guessed' | 'installed' | 'in_use';
  configQueue: ConfigQueue;
  configWatcher: ConfigWatcher;
  /** SUPERVISORD_CONFIG, which need not be the file that a daemon reads. */
  configFile: string | undefined;
  mayEditConfig: boolean;
  home: string;
  /** Empty when unset, and then the tools that use it do not exist. */
  programsDir: string;
  protection: Protection;
}

export function createServices({ settings, redactor }: ServiceContext): Services {
  const locations = locateDaemons(settings);
  const network = networkFrom(settings);
  const probes = parseProbes(
    settings.get(SETTINGS.probes),
    locations.flatMap(({ host }) => host ?? []),
  );
  for (const { url } of probes) redactor.add(parseAddress(url.href)?.password);
  const daemons = locations.map(({ host, endpoint, source, unavailableHint }) => {
    redactor.add(endpoint.password);
    const supervisor = new SupervisordClient(endpoint, {
      network,
      timeoutMs: settings.get(SETTINGS.timeoutMs),
      unavailableHint:
        unavailableHint ?? `Start supervisord, or correct the address, which comes from ${source}.`,
    });
    return new Daemon(
      host,
      supervisor,
      source,
      settings.get(SETTINGS.apiOnly),
      redactor,
      new Probes(supervisor, probes, host, network),
    );
  });
  // Whoever gave a password means to use the daemon, wherever that is.
  const origin = settings.get(SETTINGS.password) ? 'configured' : locations[0]!.origin;
  return {
    ...OPERATIONS,
    hosts: new Hosts(daemons),
    daemonIs: ({ default: 'guessed', found: 'installed', configured: 'in_use' } as const)[origin],
    configQueue: new ConfigQueue(),
    configWatcher: new ConfigWatcher(),
    configFile: settings.get(SETTINGS.config),
    mayEditConfig: settings.get(SETTINGS.editConfig),
    home: settings.home,
    programsDir: settings.get(SETTINGS.programsDir) ?? '',
    protection: new Protection(settings.get(SETTINGS.protected)),
  };
}
