import { createHmac } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import { type Environment, packageInfo, readTextIfExists, type Settings } from '@quarterdeck/base';
import { BACKGROUND_SETTINGS } from '../settings.js';
import type { Contact } from './control.js';

const NAMES = BACKGROUND_SETTINGS.map(({ name }) => name);

const STARTS_WITH_RELATIVE_PATH = /^[^\s'"~/=][^\s/=]*\//;

/** A path is made absolute, as the background process has a working directory of its own. */
function valueOf(settings: Settings, name: string): string | undefined {
  if (/_(DIR|FILE)$/.test(name)) return settings.path(name);
  const value = settings.get(name);
  if (
    name !== 'AGENT_COMMAND' ||
    settings.originOf(name) === 'file' ||
    !STARTS_WITH_RELATIVE_PATH.test(value ?? '')
  )
    return value;
  return `"${process.cwd().replace(/["\\]/g, '\\$&')}"/${value}`;
}

function contentOf(file: string): string | undefined {
  try {
    return readTextIfExists(file);
  } catch {
    // The runner and the doctor explain what is wrong with it.
    return undefined;
  }
}

/** The environment in which another process, started anywhere, reads the same settings. */
export function environmentFor(settings: Settings): Environment {
  const given = [...NAMES, 'LOG_LEVEL', 'QUARTERDECK_CA_FILE'].filter((name) =>
    ['flag', 'environment'].includes(settings.originOf(name) ?? ''),
  );
  return {
    ...settings.env,
    ...Object.fromEntries(given.map((name) => [name, valueOf(settings, name)])),
    QUARTERDECK_HOME: settings.home,
    QUARTERDECK_DOTENV: settings.file ?? os.devNull,
  };
}

/** A keyed hash of each setting that has a value, so that two processes compare them and show none. */
export function fingerprintsOf(settings: Settings, key: string): Record<string, string> {
  const profiles = settings.path('AGENT_PROFILES_FILE') ?? path.join(settings.home, 'profiles.json');
  const values: [string, string | undefined][] = [
    ...NAMES.map((name): [string, string | undefined] => [name, valueOf(settings, name)]),
    ...settings
      .list('AGENT_PASS_ENV')
      .map((name): [string, string | undefined] => [name, settings.get(name)]),
    ['the profiles file', contentOf(profiles)],
  ];
  return Object.fromEntries(
    values.flatMap(([name, value]) =>
      value === undefined ? [] : [[name, createHmac('sha256', key).update(value).digest('base64url')]],
    ),
  );
}

export interface Difference {
  detail: string;
  repair: string;
}

/** How the running process differs from the one that these settings would start. */
export function differenceFrom({ note, answer }: Contact, settings: Settings): Difference | undefined {
  const { version } = packageInfo();
  const ours = fingerprintsOf(settings, note.key);
  const names = Object.keys({ ...ours, ...answer.fingerprints }).filter(
    (name) => ours[name] !== answer.fingerprints[name],
  );
  const faults = [
    answer.version !== version && `is version ${answer.version}, not ${version}`,
    names.length > 0 &&
      `keeps the settings that it was started with, and yours differ in ${names.join(', ')}`,
  ].filter(Boolean);
  if (faults.length === 0) return undefined;
  return {
    detail: `The local coordinator (pid ${note.pid}) ${faults.join(', and ')}.`,
    repair:
      'To replace it, run `orchestrator-mcp local stop` once its work is done, then call again. ' +
      'To keep both, give this client its own QUARTERDECK_HOME.',
  };
}
