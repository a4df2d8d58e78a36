import { AppError, type Backend, type Settings, type SettingSpec } from '@quarterdeck/base';
import type { DatabaseOptions } from './database.js';

const SHARED_SETTING = 'DATABASE_URL';
const SQLITE = 'sqlite://';

export interface PostgresTarget {
  url: string;
  /** The setting that gave the address. */
  setting: string;
  /** Set when that is DATABASE_URL, which another project may have left in the environment: the way out. */
  inheritedHint?: string;
}

export function databaseSettings(urlSetting: string): SettingSpec[] {
  return [
    {
      name: urlSetting,
      secret: true,
      description: 'A `postgres://` address. By default the data is kept in SQLite in the home folder.',
    },
    {
      name: SHARED_SETTING,
      secret: true,
      description: "Serves where a server's own address is unset, unless its database is another project's.",
    },
  ];
}

/** The PostgreSQL that the settings name, or undefined for SQLite. */
export function postgresTarget(settings: Settings, urlSetting: string): PostgresTarget | undefined {
  // Falling back to SQLite would put the data where nobody looks for it.
  if (settings.problem) throw settings.problem;
  const setting = settings.get(urlSetting) === undefined ? SHARED_SETTING : urlSetting;
  const url = settings.get(setting);
  if (url === undefined || url === SQLITE) return undefined;
  const inheritedHint =
    setting === SHARED_SETTING
      ? `Unset it, or set ${urlSetting} to a postgres:// address, or to ${SQLITE} for a file in the home folder.`
      : undefined;
  if (/^postgres(ql)?:\/\//i.test(url)) return { url, setting, inheritedHint };
  if (!inheritedHint)
    throw settings.invalid(setting, `an address that starts with postgres://, or ${SQLITE}`);
  throw new AppError('not_configured', `${setting} is not a postgres:// address.`, { hint: inheritedHint });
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
