import { AppError, isAppError, mapStrings } from '@quarterdeck/base';
import type { ProcessConfig } from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import { resolveName } from '../hosts/names.js';
import type { Services } from '../services.js';
import { findFiles } from './main-file.js';
import { originsIn } from './origin.js';
import { groupsIn, isRejection, listConfigs, pendingChanges } from './read.js';
import { maskFor } from './secrets.js';

interface ConfigView {
  /** The daemon's options, masked. `applied` is absent when the files cannot be compared with what runs. */
  configs: ({ name: string; group: string; applied?: boolean } & Record<string, unknown>)[];
  warnings: string[];
}

const MAX_VALUE_LENGTH = 8000;

/** What an operator looks for comes first, and the many settings of the logs last. */
const FIRST = [
  'file',
  'command',
  'directory',
  'numprocs',
  'autostart',
  'autorestart',
  'startsecs',
  'startretries',
  'exitcodes',
  'stopsignal',
  'stopwaitsecs',
];
const rankOf = (key: string): number =>
  FIRST.includes(key) ? FIRST.indexOf(key) : FIRST.length + Number(/^std|^section$/.test(key));

/** What the files say of these processes, and whether that is what runs. */
export async function viewConfig(
  daemon: Daemon,
  services: Services,
  name: string,
  signal: AbortSignal,
): Promise<ConfigView> {
  const warnings: string[] = [];
  const differing = await pendingChanges(daemon, signal).then(
    ({ changes }) => groupsIn(changes),
    (error: unknown) => {
      if (!isRejection(error)) throw error;
      warnings.push(`This is the last readable version, which need not be what runs. ${error.message}`);
      return undefined;
    },
  );
  const all = await listConfigs(daemon, signal);
  const { chosen, pids } = await choose(daemon, name, all, signal);
  if (chosen.some(({ group }) => differing?.includes(group)))
    warnings.push('The files differ from what runs, and this is their version; apply_config applies it.');
  const texts = all
    .flatMap(({ options }) => Object.values(options))
    .filter((value) => typeof value === 'string');
  const mask = await maskFor(daemon, { texts, pids }, signal);
  // Files that the daemon rejects are not the version that it reports.
  const originOf = originsIn(differing && (await findFiles(daemon, services, signal)));
  const configs = chosen.map((config) => {
    // `inuse` stays true after an edit, so it would contradict `applied`.
    const reported = Object.entries(config.options).filter(([key]) => key !== 'inuse');
    const settings = [
      ...Object.entries(mapStrings(Object.fromEntries(reported), (text) => mask(text, MAX_VALUE_LENGTH))),
      ...Object.entries(originOf(config)),
    ].sort(([a], [b]) => rankOf(a) - rankOf(b));
    const { name: fullName, group } = config;
    return {
      name: fullName,
      group,
      applied: differing && !differing.includes(group),
      ...Object.fromEntries<unknown>(settings),
    };
  });
  return { configs, warnings };
}

async function choose(
  { supervisor }: Daemon,
  name: string,
  all: ProcessConfig[],
  signal: AbortSignal,
): Promise<{ chosen: ProcessConfig[]; pids: number[] }> {
  // A program that is not applied yet is in the files only.
  const exact = all.filter((config) => config.name === name);
  const inFiles = exact.length > 0 ? exact : all.filter(({ group }) => group === name.replace(/:\*?$/, ''));
  const processes = await resolveName(supervisor, name, signal).catch((error: unknown) => {
    if (inFiles.length > 0 && isAppError(error, 'not_found')) return [];
    throw error;
  });
  const names = new Set(processes.map((process) => process.name));
  const chosen = inFiles.length > 0 ? inFiles : all.filter((config) => names.has(config.name));
  if (chosen.length > 0) return { chosen, pids: processes.flatMap(({ pid }) => pid ?? []) };
  throw new AppError('not_found', `"${name}" is no longer in the config files.`, {
    hint: 'The daemon reports only what the files say. reload_config previews the removal.',
  });
}
