import { createHmac } from 'node:crypto';
import os from 'node:os';
import path from 'node:path';
import { RUNNER_SETTINGS } from '@quarterdeck/agent-runner/settings';
import {
  BASE_SETTINGS,
  type Environment,
  isSecretName,
  packageInfo,
  readTextIfExists,
  setting,
  type Settings,
  type SettingSpec,
} from '@quarterdeck/base';
import { NETWORK_SETTINGS } from '@quarterdeck/http';
import { BACKGROUND_SETTINGS } from '../settings.js';
import type { ControlConnection } from './control.js';

/** Tells builds of one version apart. Raise it with a fix that users miss while an older process runs on. */
export const REVISION = 4;
const FIRST_WITH_SANDBOX = 4;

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

const PROFILES = 'the profiles file';

function profilesText(settings: Settings): string | undefined {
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

export interface Difference {
  detail: string;
  repair: string;
}

function differingSettings({ pidFile, state }: ControlConnection, settings: Settings): string[] {
  const ours = fingerprintsOf(settings, pidFile.key);
  return Object.keys({ ...ours, ...state.fingerprints }).filter(
    (name) => ours[name] !== state.fingerprints[name],
  );
}

/** How the running process differs from the one that these settings would start. */
export function differenceFrom(control: ControlConnection, settings: Settings): Difference | undefined {
  const { pidFile, state } = control;
  const { version } = packageInfo();
  const names = differingSettings(control, settings);
  const faults = [
    state.version !== version && `is version ${state.version}, not ${version}`,
    state.version === version &&
      (state.revision ?? 0) < REVISION &&
      'was started before the last upgrade, and lacks its fixes',
    names.length > 0 &&
      `keeps the settings that it was started with, and yours differ in ${names.join(', ')}`,
  ].filter(Boolean);
  if (faults.length === 0) return undefined;
  return {
    detail: `The local coordinator (pid ${pidFile.pid}) ${faults.join(', and ')}.`,
    repair:
      'To replace it, run `orchestrator-mcp local stop` once its work is done, then try again. ' +
      'To keep both, give this client its own QUARTERDECK_HOME.',
  };
}

/** Whether these settings ask for a sandbox that the running process might not give. */
export async function mayLackSandbox(control: ControlConnection, settings: Settings): Promise<boolean> {
  const { sandbox, sandboxAllow, agentCommand } = RUNNER_SETTINGS;
  const isAsked = settings.get(sandbox) || /"sandbox"\s*:\s*[t{]/.test(profilesText(settings) ?? '');
  if ((control.state.revision ?? 0) >= FIRST_WITH_SANDBOX) {
    const deciding = [sandbox.name, sandboxAllow.name, agentCommand.name, PROFILES];
    return isAsked && differingSettings(control, settings).some((name) => deciding.includes(name));
  }
  // An older process ignores the field in a blueprint too.
  const { blueprintLibraryOf } = await import('@quarterdeck/coordinator');
  return isAsked || (await blueprintLibraryOf(settings).list()).some((blueprint) => blueprint.sandbox);
}

/** The variables in which an agent of the running process would not be signed in as these settings say. */
function differingAccountVariables({ pidFile, state }: ControlConnection, settings: Settings): string[] {
  const theirs = state.account_fingerprints ?? {};
  const ours = accountFingerprintsOf(Object.keys(theirs), settings, pidFile.key);
  return Object.keys(theirs).filter((name) => ours[name] !== theirs[name]);
}

/**
 * Whether a new process would give agents this client's keys and change no setting. A client that
 * brings no key leaves the process alone: its agents might not start at all.
 */
export function wantsOwnProcess(control: ControlConnection, settings: Settings): boolean {
  const bringsKey = differingAccountVariables(control, settings).some(
    (name) => isSecretName(name) && settings.text(name) !== undefined,
  );
  return bringsKey && !differenceFrom(control, settings);
}

/** Whose keys the running process gives its agents, unless they are this client's. */
function accountDifferenceFrom(control: ControlConnection, settings: Settings): Difference | undefined {
  const names = differingAccountVariables(control, settings).join(', ');
  if (!names) return undefined;
  const { pidFile, state } = control;
  return {
    detail:
      `Agents work with the keys of the client that started the local coordinator (pid ${pidFile.pid}) ` +
      `at ${state.started_at}, and yours differ in ${names}.`,
    repair:
      'To use yours, run `orchestrator-mcp local stop` once its work is done, then try again. ' +
      'To keep both, give this client its own QUARTERDECK_HOME. To share one key, keep it in .env only.',
  };
}

/** A difference in the settings, in the keys, or in both. */
export function anyDifferenceFrom(control: ControlConnection, settings: Settings): Difference | undefined {
  const [inSettings, inKeys] = [differenceFrom(control, settings), accountDifferenceFrom(control, settings)];
  if (!inSettings || !inKeys) return inSettings ?? inKeys;
  return { detail: `${inSettings.detail} ${inKeys.detail}`, repair: inSettings.repair };
}
