import fs from 'node:fs';
import path from 'node:path';
import {
  AppError,
  type Backend,
  setting,
  type Setting,
  type Settings,
  type SettingSpec,
} from '@quarterdeck/base';
import type { DatabaseOptions } from './database.js';

const SQLITE = 'sqlite://';

export interface PostgresTarget {
  url: string;
  /** The setting that gave the address. */
  setting: string;
  /** Set when that is DATABASE_URL, which another project may have left in the environment: the way out. */
  inheritedHint?: string;
}

const SHARED_URL = setting.text({
  name: 'DATABASE_URL',
  secret: true,
  description: "Serves where a server's own address is unset, unless its database is another project's.",
});

const ownUrl = (name: string): Setting<string | undefined> =>
  setting.text({
    name,
    secret: true,
    description: 'A `postgres://` address. By default the data is kept in SQLite in the home folder.',
  });

export function databaseSettings(urlSetting: string): SettingSpec[] {
  return [ownUrl(urlSetting), SHARED_URL];
}

/** The PostgreSQL that the settings name, or undefined for SQLite. */
export function postgresTarget(settings: Settings, urlSetting: string): PostgresTarget | undefined {
  // Falling back to SQLite would put the data where nobody looks for it.
  if (settings.problem) throw settings.problem;
  const own = ownUrl(urlSetting);
  const chosen = settings.get(own) === undefined ? SHARED_URL : own;
  const url = settings.get(chosen);
  if (url === undefined || url === SQLITE) return undefined;
  const inheritedHint =
    chosen === SHARED_URL
      ? `Unset it, or set ${urlSetting} to a postgres:// address, or to ${SQLITE} for a file in the home folder.`
      : undefined;
  if (/^postgres(ql)?:\/\//i.test(url)) return { url, setting: chosen.name, inheritedHint };
  if (!inheritedHint) throw settings.invalid(chosen, `an address that starts with postgres://, or ${SQLITE}`);
  throw new AppError('not_configured', `${chosen.name} is not a postgres:// address.`, {
    hint: inheritedHint,
  });
}

/** For a manifest: it opens nothing, and holds no password. */
export function describeDatabase({
  settings,
  name,
  urlSetting,
}: Omit<DatabaseOptions, 'migrations'>): Backend {
  const target = postgresTarget(settings, urlSetting);
  return target
    ? { address: `PostgreSQL (${target.setting})`, origin: 'configured' }
    : { address: `SQLite (${name}.db)`, origin: 'default' };
}

/** False if opening the database would create its file, so that a mere look need not. */
export function mayHoldData({ settings, name, urlSetting }: Omit<DatabaseOptions, 'migrations'>): boolean {
  if (postgresTarget(settings, urlSetting)) return true;
  try {
    return fs.statSync(path.join(settings.home, `${name}.db`), { throwIfNoEntry: false }) !== undefined;
  } catch {
    // Opening it explains what is wrong with the folder.
    return true;
  }
}
