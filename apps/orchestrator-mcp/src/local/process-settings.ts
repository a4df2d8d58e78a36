// The settings that the background process takes from the client that starts it.
import { createHmac } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import { RUNNER_SETTINGS } from '@quarterdeck/agent-runner/settings';
import {
  BASE_SETTINGS,
  type Environment,
  readTextIfExists,
  setting,
  type Settings,
  type SettingSpec,
} from '@quarterdeck/base';
import { NETWORK_SETTINGS } from '@quarterdeck/http';
import { BACKGROUND_SETTINGS } from '../settings.js';

const STARTS_WITH_RELATIVE_PATH = /^[^\s'"~/=][^\s/=]*\//;

/** A setting's text with any path made absolute, as the background process has a working directory of its own. */
function valueOf(settings: Settings, spec: SettingSpec): string | undefined {
  if (/_(DIR|FILE)$/.test(spec.name)) return settings.get(setting.path(spec));
  const value = settings.text(spec.name);
  const isRelativeCommand =
    spec === RUNNER_SETTINGS.agentCommand &&
    settings.originOf(spec) !== 'file' &&
    STARTS_WITH_RELATIVE_PATH.test(value ?? '');
  return isRelativeCommand ? `"${process.cwd().replace(/["\\]/g, '\\$&')}"/${value}` : value;
}

export const PROFILES = 'the profiles file';

export function profilesText(settings: Settings): string | undefined {
  const file = settings.get(RUNNER_SETTINGS.profilesFile) ?? path.join(settings.home, 'profiles.json');
  try {
    return readTextIfExists(file);
  } catch {
    // The runner and the doctor explain what is wrong with it.
    return undefined;
  }
}

/** The environment in which another process, started anywhere, reads the same settings. */
export function environmentFor(settings: Settings): Environment {
  const given = [...BACKGROUND_SETTINGS, BASE_SETTINGS.logLevel, NETWORK_SETTINGS.authorities].filter(
    (spec) => ['flag', 'environment'].includes(settings.originOf(spec) ?? ''),
  );
  return {
    ...settings.env,
    ...Object.fromEntries(given.map((spec) => [spec.name, valueOf(settings, spec)])),
    QUARTERDECK_HOME: settings.home,
    QUARTERDECK_DOTENV: settings.file ?? os.devNull,
  };
}

const fingerprintOf = (value: string, key: string): string =>
  createHmac('sha256', key).update(value).digest('base64url');

/** A keyed hash of each setting that has a value, so that two processes compare them and show none. */
export function fingerprintsOf(settings: Settings, key: string): Record<string, string> {
  const values: [string, string | undefined][] = [
    ...BACKGROUND_SETTINGS.map((spec): [string, string | undefined] => [spec.name, valueOf(settings, spec)]),
    ...settings
      .get(RUNNER_SETTINGS.passEnv)
      .map((name): [string, string | undefined] => [name, settings.text(name)]),
    [PROFILES, profilesText(settings)],
  ];
  return Object.fromEntries(
    values.flatMap(([name, value]) => (value === undefined ? [] : [[name, fingerprintOf(value, key)]])),
  );
}

/** The same for the variables that sign agents in. One without a value has an empty fingerprint. */
export function accountFingerprintsOf(
  names: string[],
  settings: Settings,
  key: string,
): Record<string, string> {
  return Object.fromEntries(
    names.map((name) => {
      const value = settings.text(name);
      return [name, value === undefined ? '' : fingerprintOf(value, key)];
    }),
  );
}
