import type { Build, Environment } from '../build.js';
import { byName, changeLosses, listLosses, namedLosses } from './named.js';

interface Setting {
  flags?: string[];
  default?: string;
  secret?: true;
}

export interface Manifest {
  default_port: number;
  settings: Record<string, Setting>;
  /** The tools that are listed with no setting. */
  listed: string[];
}

interface Printed {
  default_port: number;
  settings: { name: string; flag?: string; default?: string | number | boolean; secret?: boolean }[];
  tools: { name: string; listed: boolean }[];
}

export async function readManifest(build: Build, bin: string, env: Environment): Promise<Manifest> {
  const { status, stdout, stderr } = await build.run(bin, ['--manifest'], env);
  if (status !== 0) throw new Error(`${bin} --manifest failed: ${stderr}`);
  const { default_port, settings, tools } = JSON.parse(stdout) as Printed;
  return {
    default_port,
    settings: byName(settings, (setting) => ({
      flags: setting.flag?.split(/[, ]+/).filter((word) => word.startsWith('-')),
      default: setting.default?.toString(),
      secret: setting.secret || undefined,
    })),
    listed: tools.filter(({ listed }) => listed).map(({ name }) => name),
  };
}

export const manifestLosses = (before: Manifest, now: Manifest): string[] => [
  ...changeLosses('the default port', before.default_port, now.default_port),
  ...listLosses('from the default list, tool', before.listed, now.listed),
  ...namedLosses('setting', before.settings, now.settings, (at, old, today) => [
    ...listLosses(`${at}: the flag`, old.flags ?? [], today.flags ?? []),
    ...changeLosses(`${at}: the default`, old.default, today.default),
    ...changeLosses(`${at}: secret`, old.secret, today.secret),
  ]),
];
